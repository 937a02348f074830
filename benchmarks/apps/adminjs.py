"""Launcher for AdminJS, a single-page app in React. It needs Node.js and npm."""

import os

from launcher import HOST, PASSWORD, App, main, run

PACKAGES = """
    adminjs@7.8.15 @adminjs/express@6.1.1 @adminjs/typeorm@5.0.1 typeorm@0.3.22 sql.js@1.13.0
    express@4.21.2 express-formidable@1.2.0 express-session@1.18.1 reflect-metadata@0.2.2
    tslib@2.8.1
"""
PUBLISHED_BEFORE = "2025-05-01"  # this pins what those packages depend on

# The app makes every screen from these tables.
OFFICE = """
import { renameSync, writeFileSync } from "node:fs";
import AdminJSExpress from "@adminjs/express";
import { Database, Resource } from "@adminjs/typeorm";
import AdminJS from "adminjs";
import express from "express";
import { BaseEntity, DataSource, EntitySchema } from "typeorm";

const [host, port, email, password] = process.argv.slice(2);

class Department extends BaseEntity {}
class Employee extends BaseEntity {}

const optional = (type) => ({ type, nullable: true });
const table = (target, columns, relations) =>
  new EntitySchema({
    name: target.name,
    target,
    columns: { id: { type: Number, primary: true, generated: true }, ...columns },
    relations,
  });

const source = new DataSource({
  type: "sqljs",
  synchronize: true,
  autoSave: true,
  autoSaveCallback(bytes) {
    writeFileSync("db.new", bytes);
    renameSync("db.new", "db.sqlite3");
  },
  entities: [
    table(Department, { name: { type: String, unique: true } }),
    table(
      Employee,
      {
        name: { type: String },
        email: { type: String, unique: true },
        departmentId: optional(Number),
        contract: optional(String),
        startDate: optional("date"),
        salary: optional(Number),
        remote: { type: Boolean, default: false },
        notes: optional("text"),
      },
      { department: { type: "many-to-one", target: "Department", joinColumn: true } },
    ),
  ],
});
await source.initialize();
for (const model of [Department, Employee]) model.useDataSource(source);

for (const name of ["Accounting", "Sales", "Sales Support", "Warehouse"]) {
  await Department.create({ name }).save();
}
for (const [index, name] of ["Alice Adams", "Bob Brown", "Bob Browning"].entries()) {
  await Employee.create({
    name,
    email: `${name.split(" ")[1].toLowerCase()}@example.test`,
    departmentId: index + 1,
    contract: "Permanent",
    startDate: `2024-0${index + 1}-01`,
    salary: 40000 + 1000 * index,
  }).save();
}

AdminJS.registerAdapter({ Database, Resource });
const navigation = { name: "Staff" };
const contracts = ["Permanent", "Temporary", "Intern"].map((value) => ({ value, label: value }));
const properties = {
  name: { isTitle: true, isRequired: true },
  email: { isRequired: true },
  contract: { availableValues: contracts },
  startDate: { type: "date" },
  notes: { type: "richtext" },
};
const admin = new AdminJS({
  resources: [
    { resource: Employee, options: { navigation, properties } },
    { resource: Department, options: { navigation } },
  ],
});

const cookiePassword = crypto.randomUUID();
const authenticate = (...given) => (given[0] === email && given[1] === password ? { email } : null);
const app = express();
app.use((request, response, next) => {
  // Its pages link to a web font on another host, and no setting turns that off.
  const send = response.send.bind(response);
  const font = /<link rel="stylesheet" href="https:[^>]*>/g;
  response.send = (body) => send(typeof body === "string" ? body.replace(font, "") : body);
  next();
});
app.use(
  admin.options.rootPath,
  AdminJSExpress.buildAuthenticatedRouter(admin, { authenticate, cookiePassword }, null, {
    resave: false,
    saveUninitialized: false,
  }),
);
app.listen(Number(port), host);
"""


class AdminJS(App):
    """AdminJS, with departments and their employees."""

    name = "adminjs"
    versions = {"7.8": PACKAGES}
    start_path = "/admin/login"
    tables = {
        "employees": """
            SELECT e.name, email, d.name AS department, contract, startDate AS start_date,
              salary, remote, notes
            FROM employee e LEFT JOIN department d ON d.id = e.departmentId ORDER BY e.id""",
        "departments": "SELECT name FROM department ORDER BY id",
    }
    process_options = {"env": {"PATH": os.environ["PATH"], "NODE_ENV": "production"}}

    def install(self):
        self.home.mkdir(parents=True)
        options = ["--ignore-scripts", "--no-audit", "--no-fund", f"--before={PUBLISHED_BEFORE}"]
        run("npm", "install", "--prefix", self.home, *options, *self.packages)

    def prepare(self):
        (self.data / "office.mjs").write_text(OFFICE)
        (self.data / "node_modules").symlink_to(self.home / "node_modules")

    def command(self):
        return ["node", "office.mjs", HOST, self.port, "admin@example.test", PASSWORD]


main(AdminJS)
