from profiles.extraction.interface import Extractor
from profiles.extraction.llm import LlmExtractor
from profiles.extraction.llm_endpoints import endpoint_of
from profiles.extraction.local import local_extractor
from profiles.models import Project


def extractor_for(project: Project) -> Extractor:
    endpoint = endpoint_of(project)
    return LlmExtractor(endpoint) if endpoint else local_extractor()
