"""A stand-in for Hugging Face on loopback, for the real client to talk to."""

import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

MODEL = "owner/model-1.5"
_ROUTES = {
    "info": f"/api/models/{MODEL}(?:/revision/([^/]+))?()",
    "tree": f"/api/models/{MODEL}/tree/([^/]+)()",
    "file": f"/{MODEL}/resolve/([^/]+)/(.+)",
}


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.commits, self.refs = {}, {}
        self.refusals = {}
        """For a route, the status and the error code to answer with."""
        self.requests, self.downloads = [], []
        self.after_download = lambda: None
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def push(self, folder, ref="main"):
        paths = [path for path in folder.rglob("*") if path.is_file()]
        self.refs[ref] = commit = _digest(str(len(self.commits)).encode())
        self.commits[commit] = {str(path.relative_to(folder)): path.read_bytes() for path in paths}
        return commit

    def stop(self):
        self.shutdown()
        self.server_close()


def _digest(content):
    return hashlib.sha1(content).hexdigest()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, urlsplit(self.path).path
        hub.requests.append(path)
        found = [(name, m) for name, route in _ROUTES.items() if (m := re.fullmatch(route, path))]
        if not found:
            return self.refuse(404, "RepoNotFound")
        [(route, match)] = found
        if route in hub.refusals:
            return self.refuse(*hub.refusals[route])
        revision, name = unquote(match[1] or "main"), unquote(match[2])
        if (files := hub.commits.get(commit := hub.refs.get(revision, revision))) is None:
            return self.refuse(404, "RevisionNotFound")
        if route == "info":
            siblings = [{"rfilename": name} for name in files]
            return self.reply(json.dumps({"id": MODEL, "sha": commit, "siblings": siblings}))
        if route == "tree":
            entries = [
                {"type": "file", "path": name, "size": len(content), "oid": _digest(content)}
                for name, content in files.items()
            ]
            return self.reply(json.dumps(entries))
        if name not in files:
            return self.refuse(404, "EntryNotFound")
        if self.command == "GET":
            hub.downloads.append(name)
            hub.after_download()
        return self.reply(files[name], headers={"X-Repo-Commit": commit})

    do_HEAD = do_GET

    def refuse(self, status, code):
        self.reply("{}", status, {"X-Error-Code": code})

    def reply(self, content, status=200, headers=()):
        content = content.encode() if isinstance(content, str) else content
        self.send_response(status)
        standard = {"Content-Length": len(content), "ETag": f'"{_digest(content)}"'}
        for key, value in (standard | dict(headers)).items():
            self.send_header(key, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)

    def log_message(self, *message):
        pass
