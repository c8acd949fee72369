from privacy.models.logos import Logo

__all__ = ["Logo"]
