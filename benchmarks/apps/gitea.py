"""Launcher for Gitea."""

import base64
import os
import pwd
import shutil

from launcher import HOST, PASSWORD, USER, App, conda_install, main, run

CONFIG = """
[server]
HTTP_ADDR = {host}
HTTP_PORT = {port}
ROOT_URL = {origin}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = {database}
[security]
INSTALL_LOCK = true
[service]
DISABLE_REGISTRATION = true
[openid]
ENABLE_OPENID_SIGNIN = false
[repository]
DISABLE_MIGRATIONS = true
[mirror]
ENABLED = false
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
[webhook]
ALLOWED_HOST_LIST = loopback
"""


class Gitea(App):
    """Gitea, with one repository that has labels, milestones and issues."""

    name = "gitea"
    versions = {"1.25": "gitea=1.25.5"}
    start_path = "/user/login"
    tables = {
        "issues": """
            SELECT r.name AS repository, i."index" AS number, i.name AS title, i.content AS body,
              i.is_closed, (SELECT name FROM milestone WHERE id = i.milestone_id) AS milestone,
              (SELECT json_group_array(l.name) FROM issue_label m
               JOIN label l ON l.id = m.label_id WHERE m.issue_id = i.id) AS labels_json,
              (SELECT json_group_array(u.name) FROM issue_assignees m
               JOIN user u ON u.id = m.assignee_id WHERE m.issue_id = i.id) AS assignees_json
            FROM issue i JOIN repository r ON r.id = i.repo_id ORDER BY i.id""",
        "repositories": """
            SELECT owner_name AS owner, name, description, is_private
            FROM repository ORDER BY id""",
        "users": """
            SELECT name AS username, email, is_admin,
              CASE visibility WHEN 0 THEN 'public' WHEN 1 THEN 'limited' ELSE 'private' END
                AS visibility
            FROM user WHERE type = 0 ORDER BY id""",
    }

    def install(self):
        conda_install(self.home, "--no-deps", *self.packages)  # it uses the git on PATH

    def prepare(self):
        (self.data / "app.ini").write_text(
            CONFIG.format(
                host=HOST, port=self.port, origin=self.origin, database=self.data / self.database
            )
        )
        # Gitea does not run as root. Under root it runs as `nobody`, who may not be able to
        # read the cache folder, so the program is copied next to its data.
        shutil.copy(self.bin / "gitea", self.data)
        account = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
        self.process_options = {
            "env": {"HOME": str(self.data), "USER": account.pw_name, "PATH": os.environ["PATH"]}
        }
        if os.geteuid() == 0:
            self.process_options.update(user=account.pw_uid, group=account.pw_gid, extra_groups=[])
            for path in (self.data, self.data / "app.ini"):
                os.chown(path, account.pw_uid, account.pw_gid)
        run(*self.gitea("migrate"), **self.process_options)
        create = f"admin user create --admin --username {USER} --password {PASSWORD}"
        run(*self.gitea(f"{create} --email admin@example.test"), **self.process_options)

    def gitea(self, arguments):
        program = [self.data / "gitea", "--work-path", self.data, "--config", self.data / "app.ini"]
        return program + arguments.split()

    def command(self):
        return self.gitea("web")

    def seed(self):
        login = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()

        def post(path, **body):
            self.request(f"/api/v1/{path}", body, {"Authorization": f"Basic {login}"})

        for name in ("alice", "bob"):
            post("admin/users", username=name, email=f"{name}@example.test", password=PASSWORD)
        post("user/repos", name="helpdesk", description="Internal requests", auto_init=True)
        repo = f"repos/{USER}/helpdesk"
        for name, color in (("bug", "#ee0701"), ("billing", "#fbca04"), ("hardware", "#1d76db")):
            post(f"{repo}/labels", name=name, color=color)
        for title in ("Spring release", "Autumn release"):
            post(f"{repo}/milestones", title=title)
        post(f"{repo}/issues", title="Printer on floor 2 jams", labels=[1, 3], milestone=1)
        post(f"{repo}/issues", title="Invoice totals are rounded", labels=[2], assignees=[USER])


main(Gitea)
