"""Launcher for the Roundup issue tracker."""

from launcher import HOST, PASSWORD, App, main, run

SEED = """
create user username=alice realname="Alice Archer" address=alice@example.test roles=User
create user username=bob realname="Bob Baker" address=bob@example.test roles=User
create keyword name=billing
create keyword name=hardware
create issue title="Printer on floor 2 jams" priority=bug assignedto=alice keyword=hardware
create issue title="Invoice totals are rounded" priority=urgent assignedto=bob keyword=billing
create issue title="Export to spreadsheet" priority=wish
commit
"""

SERVER = """
import socketserver, sys
from wsgiref.simple_server import WSGIServer, make_server
from roundup.cgi.wsgi_handler import RequestDispatcher
class Server(socketserver.ThreadingMixIn, WSGIServer):
    request_queue_size = 64
make_server(sys.argv[1], int(sys.argv[2]), RequestDispatcher("tracker"), Server).serve_forever()
"""


class Roundup(App):
    """The Roundup issue tracker with its classic template."""

    name = "roundup"
    versions = {"2.5": "roundup==2.5.0", "2.0": "roundup==2.0.0"}
    database = "tracker/db/db"
    tables = {
        "issues": """
            SELECT i.id, i._title AS title, p._name AS priority, s._name AS status,
              u._username AS assignedto,
              (SELECT json_group_array(k._name) FROM issue_keyword m
               JOIN _keyword k ON k.id = m.linkid WHERE m.nodeid = i.id) AS keywords_json,
              (SELECT json_group_array(g._summary) FROM issue_messages m
               JOIN _msg g ON g.id = m.linkid WHERE m.nodeid = i.id) AS notes_json
            FROM _issue i LEFT JOIN _priority p ON p.id = i._priority
              LEFT JOIN _status s ON s.id = i._status LEFT JOIN _user u ON u.id = i._assignedto
            WHERE NOT i.__retired__ ORDER BY i.id""",
        "users": """
            SELECT _username AS username, _realname AS realname, _address AS email,
              _phone AS phone, _organisation AS organisation, _roles AS roles
            FROM _user WHERE NOT __retired__ ORDER BY id""",
    }

    def prepare(self):
        settings = {
            "tracker_web": self.origin + self.start_path,
            "mail_domain": "example.test",
            "mail_host": HOST,
            "mail_debug": self.data / "mail.log",  # mail is written here instead of being sent
            "web_login_attempts_min": 0,  # no limit on logins per minute
        }
        options = ",".join(f"{key}={value}" for key, value in settings.items())
        admin = [self.bin / "roundup-admin", "-i", self.data / "tracker"]
        run(*admin, "install", "classic", "sqlite", options)
        run(*admin, "initialise", PASSWORD)
        run(*admin, input=SEED)

    def command(self):
        return [self.bin / "python", "-c", SERVER, HOST, self.port]


main(Roundup)
