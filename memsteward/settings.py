"""Settings come from the environment; docs/operations.md lists every variable."""

from importlib.metadata import version
from ipaddress import ip_network
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext
import environ
from django.conf import global_settings

from memsteward import connections, secret_keys
from memsteward.home import Home, cache_folder
from memsteward.refusal import Refusal
from memsteward.schedule import SCHEDULE

django_stubs_ext.monkeypatch()
env = environ.Env()

_home = Home.from_environment()
HOME: Path = _home.path
CACHE_DIR: Path = cache_folder()
ENCODER_DIR: str = env.str("MEMSTEWARD_ENCODER_DIR", "")
ENCODER_THREADS: int = env.int("MEMSTEWARD_ENCODER_THREADS", 1)

# A wheel carries templates, static files and translations inside the package.
_package = Path(__file__).resolve().parent
ASSETS = _package if (_package / "locale").is_dir() else _package.parent

# Secrets. Tools that only import the project get throwaway ones; nothing that serves or
# writes will start with those (see memsteward.installation).
_secrets = secret_keys.generate() | secret_keys.read(_home)
SECRET_KEY = _secrets[secret_keys.SECRET_KEY]
LOOKUP_KEY: bytes = secret_keys.decode(secret_keys.LOOKUP_KEY, _secrets[secret_keys.LOOKUP_KEY])
MASTER_KEYS: list[bytes] = [
    secret_keys.decode(secret_keys.MASTER_KEYS, key)
    for key in _secrets[secret_keys.MASTER_KEYS].split(",")
]

# Address

DEBUG = False
BASE_URL: str = _home.base_url()
_public = urlsplit(BASE_URL)
ALLOWED_HOSTS = [_public.hostname, "127.0.0.1", "localhost", "[::1]"]
ALLOWED_HOSTS += env.list("MEMSTEWARD_ALLOWED_HOSTS", default=[])
CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_public.netloc}"]
APPEND_SLASH = False
ROOT_URLCONF = "memsteward.urls"
DATA_UPLOAD_MAX_MEMORY_SIZE = 2 * 1024 * 1024

# A public https address means that a proxy in front ends TLS and sets X-Forwarded-Proto.
if _public.scheme == "https":
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = [r"^(healthz|livez|metrics)$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

# Operations

METRICS_TOKEN: str = env.str("MEMSTEWARD_METRICS_TOKEN", "")
DATA_BACKUP_DIR = Path(env.str("MEMSTEWARD_DATA_BACKUP_DIR", "") or HOME / "backups" / "data")
KEY_BACKUP_DIR = Path(env.str("MEMSTEWARD_KEY_BACKUP_DIR", "") or HOME / "backups" / "keys")
KEY_BACKUP_DAYS: int = env.int("MEMSTEWARD_KEY_BACKUP_DAYS", 7)

# For each web process: calls with one key, and calls with a wrong key from one address.
CALLS_A_MINUTE: int = env.int("MEMSTEWARD_CALLS_A_MINUTE", 120_000)
WRONG_KEYS_A_MINUTE: int = env.int("MEMSTEWARD_WRONG_KEYS_A_MINUTE", 600)
MAX_QUEUED_INTAKES: int = env.int("MEMSTEWARD_MAX_QUEUED_INTAKES", 20_000)
if min(CALLS_A_MINUTE, WRONG_KEYS_A_MINUTE, MAX_QUEUED_INTAKES) < 1:
    raise Refusal("MEMSTEWARD_*_A_MINUTE and MEMSTEWARD_MAX_QUEUED_INTAKES must be 1 or more.")

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "memsteward.logs.JsonFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"level": "WARNING"},
        "django.request": {"level": "ERROR"},
        "django.server": {"level": "ERROR"},
        "memsteward": {"level": env.str("MEMSTEWARD_LOG_LEVEL", "INFO").upper()},
    },
}

# Applications

INSTALLED_APPS = [
    "memsteward",
    "memsteward.integrations",
    "review",
    "transfers",
    "privacy",
    "profiles",
    "profiles.keystore",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
    "template_partials",
]

# Requests under these paths skip all middleware below `machine_shortcut`.
MACHINE_PATHS = ["/api/", "/mem0/", "/mcp", "/.well-known/", "/healthz", "/livez", "/metrics"]
MIDDLEWARE = [
    "memsteward.middleware.observe",
    "django.middleware.security.SecurityMiddleware",
    "memsteward.rate_limits.limit_rates",
    "memsteward.middleware.machine_shortcut",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "memsteward.middleware.never_store",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "allauth.account.middleware.AccountMiddleware",
]

REST_FRAMEWORK: dict[str, Any] = {
    "DEFAULT_SCHEMA_CLASS": "profiles.api.schema.ApiSchema",
    "UNAUTHENTICATED_USER": None,
}
SPECTACULAR_SETTINGS: dict[str, Any] = {
    "TITLE": "Memsteward",
    "DESCRIPTION": "Turns chatbot conversations into long-term user profiles people can trust.",
    "VERSION": version("memsteward"),
    "SCHEMA_PATH_PREFIX": "/api/v1",
    # These groups come first in the reference.
    "TAGS": [{"name": name} for name in ("intake", "recall", "memories", "questions", "reviews")],
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
    # Choices are written out in place, so that equal names in different calls cannot clash.
    "POSTPROCESSING_HOOKS": [],
    "COMPONENT_SPLIT_PATCH": False,
}

# Databases

DATABASES = {"default": connections.main_database(_home), "keys": connections.key_store(_home)}
DATABASE_ROUTERS = ["profiles.keystore.routing.KeyStoreRouter"]
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

REDIS_URL: str = env.str("REDIS_URL", "") or f"unix://{_home.valkey_socket}"
CACHES = {
    "default": {"BACKEND": "django.core.cache.backends.redis.RedisCache", "LOCATION": REDIS_URL}
}

# Celery

CELERY_BROKER_URL = REDIS_URL.replace("unix://", "redis+socket://", 1)
CELERY_BROKER_TRANSPORT_OPTIONS = {"queue_order_strategy": "memsteward.celery:ErasureFirst"}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_ACCEPT_CONTENT = ["json"]
CELERY_TASK_SERIALIZER = "json"
CELERY_TASK_ACKS_LATE = True
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_DEFAULT_QUEUE = "default"
CELERY_TASK_QUEUES: dict[str, dict[str, str]] = {
    "erasure": {"exchange": "erasure", "routing_key": "erasure"},
    "default": {"exchange": "default", "routing_key": "default"},
}
CELERY_TASK_ROUTES = {"privacy.tasks.sweep_erasures": {"queue": "erasure"}}
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_DB_REUSE_MAX = 1000
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_BEAT_SCHEDULE = SCHEDULE

# Memories

# Topic -> the functions that hear of it; see profiles.outbox.
OUTBOX_CONSUMERS: dict[str, list[str]] = {
    "memories.deleted": ["privacy.erasure.chat.memories_deleted"],
    "deletion.asked": ["privacy.erasure.chat.deletion_asked"],
    "deletion.confirmed": ["privacy.erasure.chat.deletion_confirmed"],
    "deletion.withdrawn": ["privacy.erasure.chat.deletion_withdrawn"],
    "edit.undone": ["review.queue.deciding.hear_of_undo"],
    "keys.unneeded": ["profiles.edits.destroy_unneeded_keys"],
}
# The same, but only for a project that `is_followed`, so that the others write no rows for them.
OUTBOX_FOLLOWERS: dict[str, list[str]] = {
    topic: ["memsteward.integrations.webhooks.events.hear"]
    for topic in (
        *("memory.changed", "question.raised", "review.decided"),
        *("erasure.requested", "erasure.completed"),
    )
}
# The function that names what a holdout keeps from a user; see profiles.recall.holdout.
RECALL_HOLDOUT = "profiles.holdouts.withheld_fields"
# How many opened memories each process keeps for recall.
RECALL_CACHE_MEMORIES: int = env.int("MEMSTEWARD_RECALL_CACHE_MEMORIES", 30_000)
# Off, every write is matched against sealed vectors, and none is ever in Postgres in clear.
VECTOR_WORKING_COPIES = env.bool("MEMSTEWARD_VECTOR_WORKING_COPIES", default=True)

# Erasure

LEDGER_DIR = Path(env.str("MEMSTEWARD_LEDGER_DIR", "") or HOME / "ledger")
STORAGES: dict[str, dict[str, Any]] = {
    **global_settings.STORAGES,
    "ledger": env.json("MEMSTEWARD_LEDGER_STORAGE", default=None)
    or {"BACKEND": "privacy.erasure.storage.DurableStorage", "OPTIONS": {"location": LEDGER_DIR}},
}
# Functions of a project that list its downstream recipients, as (reference, public label) pairs.
ERASURE_RECIPIENTS = ["memsteward.integrations.webhooks.events.erasure_recipients"]
# Functions that write buffered rows to the database, so that an export or erasure meets them.
ERASURE_BUFFERS = ["profiles.recall.log.flush"]
# Functions of an Erasure that clear a store outside the catalogue, before its rows are deleted.
ERASURE_STORES = ["transfers.holdings.erase", "review.insights.rollups.hear_of_erasure"]

# Integrations

# The private networks that webhooks may reach, and over plain http.
try:
    WEBHOOK_NETWORKS = [
        ip_network(network.strip(), strict=False)
        for network in env.list("MEMSTEWARD_WEBHOOK_NETWORKS", default=[])
    ]
except ValueError as error:
    raise Refusal(f"MEMSTEWARD_WEBHOOK_NETWORKS takes networks like 10.0.0.0/8: {error}.") from None

# Pages

# Console pages of the apps above `review`, by their path inside a project.
CONSOLE_AREAS = {"settings/webhooks/": "memsteward.integrations.webhooks.pages"}

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.template.context_processors.i18n",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    },
]

FORM_RENDERER = "review.rendering.FormRenderer"
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "data:"],
        "object-src": ["'none'"],
        "base-uri": ["'none'"],
        "frame-ancestors": ["'none'"],
        "form-action": ["'self'"],
    }
}

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
LOCALE_PATHS = [ASSETS / "locale"]
FORMAT_MODULE_PATH = "memsteward.formats"
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600
LANGUAGE_COOKIE_SAMESITE = "Lax"
TIME_ZONE = "UTC"
USE_TZ = True

# Staff sign-in

AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
_validators = "django.contrib.auth.password_validation"
AUTH_PASSWORD_VALIDATORS: list[dict[str, Any]] = [
    {"NAME": f"{_validators}.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": f"{_validators}.CommonPasswordValidator"},
    {"NAME": f"{_validators}.UserAttributeSimilarityValidator"},
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "console:start"
ACCOUNT_ADAPTER = "review.access.adapters.AccountAdapter"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_LOGOUT_REDIRECT_URL = "account_login"
ACCOUNT_REAUTHENTICATION_METHODS = ["password", "mfa"]
MFA_ADAPTER = "review.access.adapters.SecondFactorAdapter"
MFA_TOTP_ISSUER = "Memsteward"
MFA_TOTP_TOLERANCE = 1
# Sign-in attempts are also counted by address, which a reverse proxy would hide.
ALLAUTH_TRUSTED_PROXY_COUNT = env.int("MEMSTEWARD_PROXY_COUNT", int(_public.scheme == "https"))

SOCIALACCOUNT_ADAPTER = "review.access.adapters.SingleSignOnAdapter"
SOCIALACCOUNT_PROVIDERS: dict[str, Any] = {}
if _issuer := env.str("MEMSTEWARD_OIDC_ISSUER", "").rstrip("/"):
    _provider = {
        "provider_id": "sso",
        "name": env.str("MEMSTEWARD_OIDC_NAME", "SSO"),
        "client_id": env.str("MEMSTEWARD_OIDC_CLIENT_ID"),
        "secret": env.str("MEMSTEWARD_OIDC_CLIENT_SECRET", ""),
        "settings": {"server_url": _issuer, "oauth_pkce_enabled": True},
    }
    SOCIALACCOUNT_PROVIDERS["openid_connect"] = {"APPS": [_provider]}
    # Browsers apply form-action to each redirect, and providers pass sign-ins between hosts.
    _origin = "{0.scheme}://{0.netloc}".format(urlsplit(_issuer))
    CONTENT_SECURITY_POLICY["DIRECTIVES"]["form-action"] += [_origin, "https:"]
