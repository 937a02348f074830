"""Launcher for Django's admin site."""

from launcher import PASSWORD, USER, App, main, run

# Lets the old releases run on Pythons that no longer ship distutils and cgi.
OLD = "pytz==2024.2 sqlparse==0.5.3 setuptools==80.9.0 legacy-cgi==2.6.3"

SEED = f"""
from django.contrib.auth.models import Group, User
User.objects.create_superuser({USER!r}, "admin@example.test", {PASSWORD!r})
people = ("Alice Archer Accounting", "Bob Baker Sales", "Carol Chen Support")
for first, last, group in map(str.split, people):
    login = first.lower()
    email = login + "@example.test"
    user = User.objects.create_user(login, email, first_name=first, last_name=last)
    user.groups.add(Group.objects.create(name=group))
"""


class DjangoAdmin(App):
    """Django's admin site with its own users and groups, as `startproject` sets it up."""

    name = "django-admin"
    versions = {
        "5.2": "Django==5.2.20 asgiref==3.8.1 sqlparse==0.5.3",
        "3.2": f"Django==3.2.25 asgiref==3.8.1 {OLD}",
        "2.2": f"Django==2.2.28 {OLD}",
    }
    start_path = "/admin/"
    tables = {
        "users": """
            SELECT username, email, first_name, last_name, is_staff, is_active, is_superuser,
              (SELECT json_group_array(g.name) FROM auth_user_groups m
               JOIN auth_group g ON g.id = m.group_id WHERE m.user_id = u.id) AS groups_json
            FROM auth_user u ORDER BY id""",
        "groups": """
            SELECT name,
              (SELECT json_group_array(p.codename) FROM auth_group_permissions m
               JOIN auth_permission p ON p.id = m.permission_id
               WHERE m.group_id = g.id) AS permissions_json
            FROM auth_group g ORDER BY id""",
    }

    def prepare(self):
        run(self.bin / "django-admin", "startproject", "office", ".")
        run(self.bin / "python", "manage.py", "migrate")
        run(self.bin / "python", "manage.py", "shell", "-c", SEED)

    def command(self):
        return [self.bin / "python", "manage.py", "runserver", "--noreload", self.address]


main(DjangoAdmin)
