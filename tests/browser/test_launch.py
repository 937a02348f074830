import asyncio
import re
import shutil
import ssl
import subprocess

import pytest

import rpa_agent
from rpa_agent.browser.launch import find_browser, launcher
from rpa_agent.model.settings import Settings
from tests.pages import HANG_UP, Site, form

PAGE = form("<label>Name <input name=name></label>")


@pytest.mark.skipif(not shutil.which("certutil"), reason="needs certutil")
def test_a_private_authority_is_trusted_only_when_named(tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "ca.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    site = Site(tmp_path)
    site.server.socket = context.wrap_socket(
        site.server.socket, server_side=True, do_handshake_on_connect=False
    )
    site.url, site["/"] = site.url.replace("http:", "https:"), PAGE
    with site:
        with pytest.raises(rpa_agent.InputError, match="ERR_CERT"):
            site.record()
        monkeypatch.setenv("RPA_CA_FILE", str(certificate))
        assert site.do(PAGE, 'Name = "{n}"', {"n": "a"}) == ["succeeded"]
        # A run must not take up HTTP/2, which this server cannot speak: it shares connections.
        context.set_alpn_protocols(["h2", "http/1.1"])
        assert site.run({"n": "b"})[0].status == "succeeded"


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs the full browser")
def test_the_full_browser_does_not_resend_a_write_on_a_connection_opened_ahead(site, monkeypatch):
    site.do(PAGE, 'Name = "{n}"', {"n": "a"})
    site["POST /save"] = HANG_UP
    monkeypatch.setenv("RPA_BROWSER", "chromium")
    assert site.run({"n": "b"})[0].status == "needs_review"
    assert site.saved == [{"name": "a"}, {"name": "b"}]


def test_every_feature_that_playwright_turns_off_stays_off():
    async def turned_off(browser):
        cdp = await browser.new_browser_cdp_session()
        command = (await cdp.send("SystemInfo.getInfo"))["commandLine"]
        await browser.close()
        return set(re.findall(r"--disable-features=(\S+)", command)[-1].split(","))

    async def compare():
        async with launcher(Settings()) as ours:
            path = find_browser(ours.playwright, ours.settings, headed=False)
            theirs = await turned_off(await ours.playwright.chromium.launch(executable_path=path))
            assert theirs < await turned_off(await ours.launch())

    asyncio.run(compare())


def test_requests_go_through_the_proxy(site, tmp_path, monkeypatch):
    with Site(tmp_path) as proxy:
        proxy["/"] = PAGE
        monkeypatch.setenv("RPA_PROXY", proxy.url)
        assert site.do("<p>Not through the proxy", 'Name = "a"') == ["succeeded"]
    assert (proxy.saved, site.requests) == ([{"name": "a"}], [])


def test_a_socket_send_is_blocked_when_recording_and_marks_the_row_in_a_run(site):
    page = """<label>Name <input id=box></label><button onclick="socket.send(box.value)">Save</button>
        <script>const socket = new WebSocket(`ws://${location.host}/socket`);
        socket.onmessage = () => document.body.innerHTML = "It was saved"</script>"""
    assert site.do(page, 'Name = "{n}"', {"n": "Dana"}) == ["succeeded"]
    site.run({"n": "Dana"})
    assert site.messages == [b"Dana"]
