"""Items of each kind for the review queue, and a reviewer's desk over HTTP."""

import pytest

from profiles import proposals
from profiles.candidates import Candidate
from profiles.intake.processing import process_queue
from profiles.vocabulary import language_of
from tests.support.api import USER_ID, ok
from tests.support.staff import console_url


def reviews(api, **query):
    return ok(api.get("reviews", **query))["results"]


def decide(api, item, action, **more):
    path = f"reviews/{item['id']}/decision"
    return api.post(path, action=action, version=item["version"], **more)


def doubt(api, value="olives", field="preference.food", user_id=USER_ID):
    return api.write(field, value, user_id=user_id, confidence=0.7)


def contradict(api, old="Leeds", new="York", user_id=USER_ID):
    api.write("basic.home", old, user_id=user_id)
    return api.write("basic.home", new, user_id=user_id, source="agent")


def object_to(api, memory, comment="", user_id=USER_ID):
    with api.editing(user_id) as edit:
        return proposals.dispute(edit, edit.memory(memory["id"]), comment)


def consent(api, category, user_id=USER_ID):
    with api.editing(user_id) as edit:
        edit.subject.consents = [category]


class Scripted:
    """An extractor that reads exactly the claims it is given, wherever it finds their quotes."""

    def __init__(self, claims, version):
        self.claims, self.version = claims, version

    def extract(self, utterances, policy):
        return [
            [
                self.read(claim, each.text, policy)
                for claim in self.claims
                if claim["quote"] in each.text
            ]
            for each in utterances
        ]

    def read(self, claim, text, policy):
        start, language = text.index(claim["quote"]), language_of(claim["quote"])
        sentence = policy.spec(claim["field"]).sentence(claim["value"], "positive", language)
        span = (start, start + len(claim["quote"]))
        return Candidate(**{"text": sentence, "language": language, "span": span} | claim)


def claim(quote, value, confidence=0.7, field="preference.food", **more):
    return {"quote": quote, "value": value, "confidence": confidence, "field": field} | more


def converse(api, turns, *claims, user_id=USER_ID, extractor="scripted-1", **options):
    """The user speaks first, and then the two take turns."""
    roles = ("user", "assistant")
    messages = [{"role": roles[n % 2], "content": text} for n, text in enumerate(turns)]
    api.say(*messages, user_id=user_id, wait=False, **options)
    process_queue(api.subject(user_id).id, Scripted(claims, extractor))


class Desk:
    """Keeps the latest answer, and acts on the card in it."""

    def __init__(self, client, project, page="queue"):
        self.client, self.url = client, console_url(project, page)

    def open(self, **query):
        self.response = self.client.get(self.url, query)
        return self

    def do(self, action, **fields):
        about = {"item": self.item.id, "version": self.item.version} if self.card else {}
        sent = about | {"action": action} | fields
        self.response = self.client.post(self.url, sent, headers={"HX-Request": "true"})
        return self

    def undo(self):
        return self.do("undo", ruling=self.response.context["last"].id)

    @property
    def card(self):
        return self.response.context.get("card")

    @property
    def item(self):
        return self.card.item

    @property
    def value(self):
        return self.card and self.card.claim.memory.value

    @property
    def text(self):
        return self.response.text


@pytest.fixture
def desk(reviewer, project):
    return Desk(reviewer, project)
