"""Code for sealrun's own Semgrep rules. A comment names the rules that must match its line."""

import re

SAMPLES = {
    "app.py": """
import os, pickle, shlex, subprocess
import requests, yaml
from flask import request

def view(cursor, session, name):
    given = request.args["q"]
    os.system("ls " + given)  # finds python-command-injection python-shell-command
    subprocess.run(f"ls {shlex.quote(given)}", shell=True)  # finds python-shell-command
    subprocess.run(["ls", given])
    subprocess.run("ls | wc", shell=True)
    eval(input())  # finds python-code-injection python-eval
    pickle.loads(request.data)  # finds python-code-injection
    exec(name)  # finds python-eval
    eval("1 + 1")
    cursor.execute(f"select * from t where a = {given}")  # finds python-sql-injection
    cursor.execute("select * from t where a = %s", (given,))
    session.execute(select(User).where(User.name == given))
    yaml.load(name, Loader=yaml.Loader)  # finds python-unsafe-yaml
    yaml.load(name, Loader=yaml.SafeLoader)
    requests.get(name, verify=False)  # finds python-tls-unverified
""",
    "app.js": """
const { exec, execFile } = require("child_process");
function view(req, db, name) {
  exec("ls " + req.query.q); // finds node-command-injection
  execFile("ls", [req.query.q]);
  /a/.exec(req.query.q);
  eval(req.body.code); // finds node-code-injection node-eval
  eval(name); // finds node-eval
  db.query("SELECT * FROM t WHERE a = " + req.params.a); // finds node-sql-injection
  db.query(`SELECT * FROM t WHERE a = ${req.params.a}`); // finds node-sql-injection
  db.query("SELECT * FROM t WHERE a = ?", [req.params.a]);
  db.get("user:" + req.params.a);
  connect({ host: name, rejectUnauthorized: false }); // finds node-tls-unverified
}
""",
    "app.ts": """
import * as cp from "node:child_process";
export const view = (req: Request): void => {
  cp.exec(`ls ${req.query.q}`); // finds node-command-injection
};
""",
    "app.go": """
package app

import ("crypto/tls"; "database/sql"; "net/http"; "os/exec")

func view(r *http.Request, db *sql.DB) {
	given := r.URL.Query().Get("q")
	exec.Command("sh", "-c", "ls "+given) // finds go-command-injection
	exec.Command("ls", given)
	db.Query("select * from t where a = " + given) // finds go-sql-injection
	db.Query("select * from t where a = ?", given)
	_ = &tls.Config{InsecureSkipVerify: true} // finds go-tls-unverified
}
""",
    "app.rb": """
def view(http)
  system("ls #{params[:q]}") # finds ruby-command-injection
  system("ls", params[:q])
  eval(params[:code]) # finds ruby-code-injection
  User.where("a = #{params[:a]}") # finds ruby-sql-injection
  User.where("a = ?", params[:a])
  User.where(a: params[:a])
  http.verify_mode = OpenSSL::SSL::VERIFY_NONE # finds ruby-tls-unverified
end
""",
    "app.rs": """
use std::process::Command;
fn view(given: &str) {
    Command::new("sh").arg("-c").arg(format!("ls {}", given)).status(); // finds rust-shell-command
    Command::new("ls").arg(given).status();
    Client::builder().danger_accept_invalid_certs(true); // finds rust-tls-unverified
}
""",
}


def expected():
    return {
        (path, number, rule)
        for path, text in SAMPLES.items()
        for number, line in enumerate(text.lstrip("\n").split("\n"), 1)
        for rules in re.findall(r"(?:#|//) finds (.+)", line)
        for rule in rules.split()
    }
