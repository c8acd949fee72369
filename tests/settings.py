"""The real settings, in a throwaway home of this test run's own."""

import atexit
import os
import shutil
import tempfile

# Tests flush Redis and drop databases, so they must never inherit a real installation's.
_SHARED = {"MEMSTEWARD_CACHE", "MEMSTEWARD_CONDA_CHANNEL", "MEMSTEWARD_ENCODER_DIR"}
for _name in list(os.environ):
    _ours = _name.startswith("MEMSTEWARD_") or _name.endswith(("DATABASE_URL", "REDIS_URL"))
    if _ours and _name not in _SHARED:
        del os.environ[_name]
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ["MEMSTEWARD_HOME"] = tempfile.mkdtemp(prefix="memsteward-test-")
atexit.register(shutil.rmtree, os.environ["MEMSTEWARD_HOME"], ignore_errors=True)

from memsteward.settings import *  # noqa: E402, F403
from memsteward.settings import DATABASES  # noqa: E402

# On disk, as in production, so that threads share it and tests can search its bytes.
DATABASES["keys"]["TEST"] = {"NAME": DATABASES["keys"]["NAME"], "DEPENDENCIES": []}
DATABASES["keys"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True
