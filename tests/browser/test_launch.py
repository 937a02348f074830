import shutil
import ssl
import subprocess

import pytest

import rpa_agent
from tests.pages import Site, form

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
        assert site.do(PAGE, 'Name = "a"') == ["succeeded"]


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
