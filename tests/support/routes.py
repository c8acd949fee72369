"""Every route in the URL conf, so that a new page is tested without being listed."""

import re
from dataclasses import dataclass
from uuid import uuid4

from django.urls import URLResolver, get_resolver, reverse
from django.urls.converters import IntConverter, UUIDConverter

from tests.support.url_arguments import PUBLIC, SUPPLIERS

PLACEHOLDER = re.compile(r"<(?:\w+:)?(\w+)>")


@dataclass
class Route:
    name: str | None
    template: str
    converters: dict
    view: object

    def __str__(self):
        return self.template or "/"

    @property
    def permission(self):
        return getattr(self.view, "permission", None)

    @property
    def is_public(self):
        return (self.name or self.template).startswith(PUBLIC)

    @property
    def own_arguments(self):
        return [name for name in self.converters if name != "project_id"]

    def supplier(self, argument):
        fitting = [
            on for name, on in SUPPLIERS if name == argument and (self.name or "").startswith(on)
        ]
        return SUPPLIERS[argument, max(fitting, key=len)] if fitting else None

    def arguments(self, project):
        """Real ones where a supplier is registered, and otherwise ones that match nothing."""
        made_up = {IntConverter: 987654321, UUIDConverter: uuid4()}
        return {
            name: supply(project)
            if self.permission and (supply := self.supplier(name))
            else made_up.get(type(self.converters[name]), "unknown")
            for name in self.own_arguments
        }

    def url(self, project, arguments):
        if "project_id" in self.converters:
            arguments = arguments | {"project_id": project.pk}
        if self.name:
            return reverse(self.name, kwargs=arguments)
        filled = PLACEHOLDER.sub(lambda found: str(arguments[found[1]]), self.template)
        return "/" + filled.strip("^$")


def discover(patterns, template="", namespace="", converters=None):
    for entry in patterns:
        named = dict.fromkeys(entry.pattern.regex.groupindex) | entry.pattern.converters
        here, known = template + str(entry.pattern), (converters or {}) | named
        if isinstance(entry, URLResolver):
            inner = f"{namespace}{entry.namespace}:" if entry.namespace else namespace
            yield from discover(entry.url_patterns, here, inner, known)
        else:
            yield Route(entry.name and namespace + entry.name, here, known, entry.callback)


ROUTES = list(discover(get_resolver().url_patterns))
CONSOLE_ROUTES = [route for route in ROUTES if route.permission]
