"""A small OpenID Connect provider on loopback that signs in whoever it is told to."""

import base64
import hashlib
import json
import secrets
import threading
import time
from socketserver import ThreadingMixIn
from urllib.parse import parse_qsl, urlencode
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

CLIENT_ID, CLIENT_SECRET = "memsteward", "a secret of the client's"


class Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True


class Quiet(WSGIRequestHandler):
    def log_message(self, *args):
        pass


class IdentityProvider:
    def __init__(self):
        self.identity = {"sub": "ada-1", "email": "ada@example.com", "email_verified": True}
        self.audience = CLIENT_ID
        self.challenges = {}
        self.key = rsa.generate_private_key(65537, 2048)
        self.server = Server(("127.0.0.1", 0), Quiet)
        self.server.set_app(self.answer)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()

    @property
    def environment(self):
        return {
            "MEMSTEWARD_OIDC_ISSUER": self.url,
            "MEMSTEWARD_OIDC_NAME": "Example ID",
            "MEMSTEWARD_OIDC_CLIENT_ID": CLIENT_ID,
            "MEMSTEWARD_OIDC_CLIENT_SECRET": CLIENT_SECRET,
        }

    def stop(self):
        self.server.shutdown()
        self.server.server_close()

    def answer(self, environ, respond):
        body = environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0)).decode()
        given = dict(parse_qsl(body or environ["QUERY_STRING"]))
        if environ["PATH_INFO"] == "/authorize":
            self.challenges[code := secrets.token_hex()] = given["code_challenge"]
            back = urlencode({"code": code, "state": given["state"]})
            respond("302 Found", [("Location", f"{given['redirect_uri']}?{back}")])
            return []
        documents = {
            "/.well-known/openid-configuration": self.configuration,
            "/token": lambda: self.tokens(given),
            "/userinfo": lambda: self.identity,
        }
        document = documents.get(environ["PATH_INFO"], dict)()
        respond("200 OK" if document else "400 Bad Request", [("Content-Type", "application/json")])
        return [json.dumps(document).encode()]

    def configuration(self):
        return {
            "issuer": self.url,
            "authorization_endpoint": f"{self.url}/authorize",
            "token_endpoint": f"{self.url}/token",
            "userinfo_endpoint": f"{self.url}/userinfo",
            "jwks_uri": f"{self.url}/keys",
        }

    def tokens(self, given):
        digest = hashlib.sha256(given["code_verifier"].encode()).digest()
        proof = base64.urlsafe_b64encode(digest).decode().rstrip("=")
        if (self.challenges.pop(given["code"]), given["client_secret"]) != (proof, CLIENT_SECRET):
            return {}
        now = int(time.time())
        claims = self.identity | {
            "iss": self.url,
            "aud": self.audience,
            "iat": now,
            "exp": now + 60,
        }
        return {"access_token": "granted", "id_token": jwt.encode(claims, self.key, "RS256")}
