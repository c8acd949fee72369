from base64 import b64encode

from django.db import models

from profiles.models import Project


class Logo(models.Model):
    """Shown beside the project's name on the my-memories page: `project.logo.url`."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="logo")
    png = models.BinaryField()

    @property
    def url(self) -> str:
        return f"data:image/png;base64,{b64encode(self.png).decode()}"
