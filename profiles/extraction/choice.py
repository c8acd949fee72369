from profiles.extraction.interface import Extractor
from profiles.extraction.local import local_extractor
from profiles.models import Project


def extractor_for(project: Project) -> Extractor:
    return local_extractor()
