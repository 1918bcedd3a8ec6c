"""Django's settings. Everything that an operator may change comes from the environment."""

import hashlib
from urllib.parse import urlsplit

import django_stubs_ext
import environ

from config import environment
from config.runtime import binaries

django_stubs_ext.monkeypatch()
env = environ.Env()

# The installation

HOME = environment.home()
RESOURCES = environment.resource_dir()
PUBLIC_URL = environment.public_url()
REDIS_URL = environment.redis_url()
SECRET_KEY = environment.secret_key()
# A function, so that running processes follow a rotation.
MASTER_KEYS = environment.master_keys
ALLOWED_ENDPOINTS = [
    endpoint.strip()
    for endpoint in env.list("SKILLHALL_ALLOWED_ENDPOINTS", default=[])
    or ["127.0.0.1:11434", "localhost:11434"]
]

# A model's name on Hugging Face, a folder that holds one, or "none".
EMBEDDING_MODEL = environment.variable("SKILLHALL_EMBEDDING_MODEL") or "Xenova/all-MiniLM-L6-v2"

WORKSPACE_MB = environment.number("SKILLHALL_WORKSPACE_MB", default=1024)
SANDBOX_MEMORY_MB = environment.number("SKILLHALL_SANDBOX_MEMORY_MB", default=1536)
SANDBOX_COMMANDS = environment.number("SKILLHALL_SANDBOX_COMMANDS", default=4)
BUBBLEWRAP_PATHS = binaries.bubblewrap_paths()
# No sandbox shows these, even where they lie among the system's programs.
PRIVATE_FOLDERS = [HOME, RESOURCES]

DEBUG = False
ROOT_URLCONF = "config.urls"
TIME_ZONE = "UTC"
LANGUAGE_CODE = "en"

OUTSIDE_APPS = environment.outside_apps()
INSTALLED_APPS = [
    "config",
    "apps.core",
    "apps.accounts",
    "apps.approvals",
    "apps.signin",
    "apps.plugins",
    "apps.skills",
    "apps.profiles",
    "apps.tool_servers",
    "apps.agents",
    "apps.chat",
    "apps.memories",
    "apps.exchange",
    "apps.learning",
    "apps.workspace",
    "apps.analytics",
    "apps.marketplaces",
    "apps.assistant",
    "apps.gateway",
    "apps.sync",
    "apps.completions",
    *OUTSIDE_APPS,
    "apps.accounts.apps.TenantAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "django_htmx",
    "drf_spectacular",
    "guardian",
    "rest_framework",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "apps.core.middleware.start_without_tenant",
    "apps.core.monitoring.observe_requests",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "apps.core.middleware.redirect_whole_page",
    "apps.core.middleware.LostRaces",
]

# Storage

DATABASES = {"default": env.db_url_config(environment.database_url())}
DATABASES["default"] |= {"CONN_HEALTH_CHECKS": True, "DISABLE_SERVER_SIDE_CURSORS": True}
DATABASES["default"].setdefault("OPTIONS", {}).update(
    # Row security binds neither a table's owner nor a superuser, so the application gives up its
    # login's role. This built-in one owns no table, and taking it needs no right to create roles.
    options="-c role=pg_database_owner -c jit=off",
    pool={"min_size": 1, "max_size": 8, "timeout": 15},
)
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

CACHES = {
    "default": {
        "BACKEND": "apps.signin.cache.FallbackCache",
        "LOCATION": REDIS_URL,
        "OPTIONS": {"socket_connect_timeout": 1, "socket_timeout": 2},
    }
}

# Workers. Postgres records what is to be done, so a task that the queue loses is only late.

CELERY_BROKER_URL = environment.broker_url()
CELERY_TASK_DEFAULT_QUEUE = "background"
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_ROUTES = {
    "apps.chat.tasks.run_turn": {"queue": "turns"},
    # These only wait, and a few servers that hang would take all of the other worker's threads.
    "apps.tool_servers.tasks.check_server": {"queue": "turns"},
    "apps.tool_servers.tasks.run_call": {"queue": "turns"},
}

# Signing in

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = [
    "allauth.account.auth_backends.AuthenticationBackend",
    "guardian.backends.ObjectPermissionBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ["MinimumLength", "CommonPassword", "NumericPassword"]
]
ANONYMOUS_USER_NAME = None
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "start"
ACCOUNT_ADAPTER = "apps.signin.adapters.AccountAdapter"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_REAUTHENTICATION_METHODS = ["password", "mfa"]
ACCOUNT_FORMS = {
    "reset_password": "apps.signin.password_forms.ResetForm",
    "reset_password_from_key": "apps.signin.password_forms.NewPasswordForm",
}
# Hosted clients register from a few addresses, once for each person.
ACCOUNT_RATE_LIMITS = {"register_client": "100/10m/ip"}
PASSWORD_RESET_TIMEOUT = 60 * 60

MFA_ADAPTER = "apps.signin.adapters.SecondFactorAdapter"
MFA_SUPPORTED_TYPES = ["totp", "webauthn", "recovery_codes"]
MFA_PASSKEY_LOGIN_ENABLED = True
# With no mail, most addresses are never proven.
MFA_ALLOW_UNVERIFIED_EMAIL = True
MFA_TOTP_ISSUER = "Skillhall"
MFA_TOTP_TOLERANCE = 1

SOCIALACCOUNT_ADAPTER = "apps.signin.openid.Adapter"
SOCIALACCOUNT_LOGIN_ON_GET = True

_public = urlsplit(PUBLIC_URL)
EMAIL_URL = env.str("EMAIL_URL", default="")
vars().update(env.email_url_config(EMAIL_URL or "dummymail://"))
EMAIL_TIMEOUT = 20
DEFAULT_FROM_EMAIL = (
    environment.variable("SKILLHALL_EMAIL_FROM") or f"Skillhall <skillhall@{_public.hostname}>"
)

# Requests

ALLOWED_HOSTS = [_public.netloc.removesuffix(f":{_public.port}"), "localhost", "127.0.0.1", "[::1]"]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
# Browsers share cookies between ports, and two installations may run on one host.
SESSION_COOKIE_NAME = f"skillhall_{hashlib.sha256(PUBLIC_URL.encode()).hexdigest()[:8]}"
# Skillhall itself serves no TLS, so an https address means at least one proxy.
_proxies = environment.variable("SKILLHALL_PROXY_COUNT") or str(int(_public.scheme == "https"))
if not _proxies.isdecimal():
    raise environment.SetupError("Set SKILLHALL_PROXY_COUNT to a number, such as 1.")
PROXY_COUNT = int(_proxies)
if _public.scheme == "https":
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_HSTS_SECONDS = 365 * 24 * 60 * 60
    # Subdomains and preloading are for the domain's owner to decide. The proxy redirects from
    # http, and doing so here would lock out health checks and commands on the same machine.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021", "security.W008"]

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
        "object-src": ["'none'"],
    }
}

# Room for the largest skill: its body, percent-encoded, and a checkbox for each of its files.
DATA_UPLOAD_MAX_MEMORY_SIZE = 10 * 2**20
DATA_UPLOAD_MAX_NUMBER_FIELDS = 5000

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_PAGINATION_CLASS": "apps.core.rest.Pagination",
    "DEFAULT_PARSER_CLASSES": ["apps.core.rest.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["apps.core.rest.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "apps.core.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "apps.core.problems.handle_exception",
    "UNAUTHENTICATED_USER": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Skillhall",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": [],
}

# Pages

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [RESOURCES / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "apps.core.templatetags.editor",
                "django.templatetags.i18n",
                "django.templatetags.static",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "apps.accounts.adapters.editor.frame",
            ],
        },
    }
]
FORM_RENDERER = "apps.core.forms.Renderer"

STATIC_URL = "/static/"
STATICFILES_DIRS = [RESOURCES / "static"]
# Files are served from where they were installed, so there is no step that collects them.
WHITENOISE_USE_FINDERS = True

# Monitoring

METRICS_TOKEN = environment.variable("SKILLHALL_METRICS_TOKEN")
_logs_requests = environment.choice("SKILLHALL_LOG_REQUESTS", "false", "true") == "true"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "text": {"()": "apps.core.logs.TextFormatter"},
        "json": {"()": "apps.core.logs.JSONFormatter"},
    },
    "handlers": {
        "stderr": {
            "class": "logging.StreamHandler",
            "formatter": environment.choice("SKILLHALL_LOG_FORMAT", "text", "json"),
        }
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "apps": {"level": "INFO"},
        "access": {"level": "INFO" if _logs_requests else "WARNING"},
        # Its warnings are ordinary refusals, and their paths can hold one-time links.
        "django.request": {"level": "ERROR"},
    },
}
