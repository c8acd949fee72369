from privacy.models.access import AccessLog
from privacy.models.logos import Logo

__all__ = ["AccessLog", "Logo"]
