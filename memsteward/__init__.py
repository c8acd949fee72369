"""The Django project: settings, URLs, Celery, and the commands that run them."""
