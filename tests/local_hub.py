"""Enough of the Hub's HTTP interface, on loopback, for the real client to upload and download a model."""

import base64
import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


class LocalHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.commits = {"0" * 40: {}}  # Each commit's files.
        self.branches = {}  # By repo, then by name.
        self.private = {}
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def commit(self, repo, revision="main"):
        return self.branches.get(repo, {}).get(revision, revision)

    def files(self, repo, revision="main"):
        return self.commits.get(self.commit(repo, revision))


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, body, status=200, **headers):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in (headers | {"Content_Length": len(content)}).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    def do_POST(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if path == "/api/validate-yaml":
            return self.answer({})
        if path == "/api/repos/create":
            asked = json.loads(body)
            repo = f"{asked['organization']}/{asked['name']}"
            hub.branches.setdefault(repo, {"main": "0" * 40})
            hub.private.setdefault(repo, asked.get("private") or asked.get("visibility") == "private")
            return self.answer({"url": f"{hub.url}/{repo}"})
        repo, action, revision = re.fullmatch(r"/api/models/([^/]+/[^/]+)/([\w-]+)/(.+)", path).groups()
        if action == "branch":
            hub.branches[repo].setdefault(revision, hub.commit(repo))
            return self.answer({})
        if action == "preupload":
            mode = {"uploadMode": "regular", "shouldIgnore": False}
            return self.answer({"files": [{"path": file["path"]} | mode for file in json.loads(body)["files"]]})
        added = [line["value"] for line in map(json.loads, body.splitlines()) if line["key"] == "file"]
        commit = hashlib.sha1(str(len(hub.commits)).encode()).hexdigest()
        hub.commits[commit] = hub.files(repo, revision) | {
            file["path"]: base64.b64decode(file["content"]) for file in added
        }
        hub.branches[repo][revision] = commit
        return self.answer({"commitUrl": f"{hub.url}/{repo}/commit/{commit}", "commitOid": commit})

    def do_GET(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        file = re.fullmatch(r"/([^/]+/[^/]+)/resolve/([^/]+)/(.+)", path)
        listing = re.fullmatch(r"/api/models/([^/]+/[^/]+)(?:/(revision|tree)/([^/]+)(/.*)?)?", path)
        if not (file or listing):
            return self.answer({}, 404)
        repo, revision = file.groups()[:2] if file else (listing[1], listing[3] or "main")
        files, commit = hub.files(repo, revision), hub.commit(repo, revision)
        if files is None:
            return self.answer({}, 404, X_Error_Code="RevisionNotFound")
        if file and file[3] in files:
            content = files[file[3]]
            return self.answer(content, ETag=f'"{hashlib.sha1(content).hexdigest()}"', X_Repo_Commit=commit)
        if file or listing[4]:
            return self.answer({}, 404, X_Error_Code="EntryNotFound", X_Repo_Commit=commit)
        if listing[2] == "tree":
            entries = [
                {"type": "file", "path": name, "size": len(content), "oid": hashlib.sha1(content).hexdigest()}
                for name, content in files.items()
            ]
            return self.answer(entries)
        siblings = [{"rfilename": name} for name in files]
        return self.answer({"id": repo, "sha": commit, "private": hub.private.get(repo), "siblings": siblings})

    do_HEAD = do_GET
