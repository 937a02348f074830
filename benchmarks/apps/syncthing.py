"""Launcher for Syncthing, a single-page app in AngularJS."""

import os
from xml.etree import ElementTree

from launcher import HOST, PASSWORD, USER, App, conda_install, main, run

# No discovery, relays, reports or upgrades: it never looks for another machine.
OPTIONS = {
    "listenAddress": f"tcp://{HOST}:0",
    "globalAnnounceEnabled": "false",
    "localAnnounceEnabled": "false",
    "relaysEnabled": "false",
    "natEnabled": "false",
    "stunKeepaliveStartS": "0",
    "crashReportingEnabled": "false",
    "urAccepted": "-1",
    "autoUpgradeIntervalH": "0",
    "releasesURL": "",
    "startBrowser": "false",
}
API_KEY = "for-seeding-only"


class Syncthing(App):
    """Syncthing, with three folders and two devices that are never connected."""

    name = "syncthing"
    versions = {"2.0": "syncthing=2.0.15"}
    tables = {"folders": "folder", "devices": "device"}

    def install(self):
        conda_install(self.home, "--no-deps", *self.packages)

    def syncthing(self, action, home, *arguments):
        return [self.bin / "syncthing", action, "--home", self.data / home, *arguments]

    def generate(self, home, *arguments):
        """Make a device's keys and settings, and return its id."""
        run(*self.syncthing("generate", home, "--no-port-probing", *arguments))
        return run(*self.syncthing("device-id", home)).strip()

    def prepare(self):
        # New folders go under HOME. STMONITORED keeps the server to one process.
        (self.data / "files").mkdir()
        environment = {"HOME": str(self.data / "files"), "STMONITORED": "yes"}
        self.process_options = {"env": {"PATH": os.environ["PATH"], **environment}}
        own = self.generate("config", "--gui-user", USER, "--gui-password", PASSWORD)
        config = ElementTree.parse(self.data / "config/config.xml")
        for option, value in OPTIONS.items():
            config.find(f"options/{option}").text = value
        config.find("gui/address").text = self.address
        config.find("gui/apikey").text = API_KEY
        config.find(f"device[@id='{own}']").set("name", "Office server")
        config.write(self.data / "config/config.xml")

    def command(self):
        return self.syncthing("serve", "config", "--no-browser", "--no-restart", "--no-upgrade")

    def seed(self):
        def post(kind, **body):
            self.request(f"/rest/config/{kind}", body, {"X-API-Key": API_KEY})

        for name in ("Reception", "Warehouse"):
            post("devices", deviceID=self.generate(name), name=name)
        for label in ("Invoices", "Invoices 2023", "Scans"):
            folder = label.lower().replace(" ", "-")
            post("folders", id=folder, label=label, path=f"~/{folder}")

    def records(self, table):
        config = ElementTree.parse(self.data / "config/config.xml")
        names = {device.get("id"): device.get("name") for device in config.findall("device")}
        if table == "devices":
            return [{"id": device, "name": name} for device, name in names.items()]
        return [_folder(folder, names) for folder in config.findall("folder")]


def _folder(folder, names):
    keep = folder.find("versioning/param[@key='keep']")
    return {
        "id": folder.get("id"),
        "label": folder.get("label"),
        "path": folder.get("path"),
        "type": folder.get("type"),
        "rescan_interval": int(folder.get("rescanIntervalS")),
        "watch": folder.get("fsWatcherEnabled") == "true",
        "ignore_permissions": folder.get("ignorePerms") == "true",
        "order": folder.findtext("order"),
        "versioning": folder.find("versioning").get("type", ""),
        "keep_versions": None if keep is None else int(keep.get("val")),
        "devices": sorted(names[device.get("id")] for device in folder.findall("device")),
    }


main(Syncthing)
