"""Use a client that is generated from the server's OpenAPI schema. To make it, in this folder:

openapi-python-client generate --url $MEMSTEWARD_URL/openapi.json --meta none
"""

import os

from memsteward_client import AuthenticatedClient
from memsteward_client.api.intake import send_messages
from memsteward_client.api.memories import list_memories
from memsteward_client.api.privacy import erase
from memsteward_client.api.recall import recall
from memsteward_client.models import (
    MessageRequest,
    MessageRequestRole,
    MessagesRequest,
    NewErasureRequest,
    RecallRequest,
)

USER = "sample-user"
client = AuthenticatedClient(os.environ["MEMSTEWARD_URL"], token=os.environ["MEMSTEWARD_API_KEY"])

said = MessageRequest(role=MessageRequestRole.USER, content="I live in Lisbon.")
send_messages.sync(client=client, body=MessagesRequest(user_id=USER, messages=[said], wait=True))
for memory in list_memories.sync(client=client, user_id=USER).results:
    print(f"{memory.field} = {memory.value} ({memory.source})")
print(recall.sync(client=client, body=RecallRequest(user_id=USER, query="My city?")).context)
print("Erasure:", erase.sync(client=client, body=NewErasureRequest(user_id=USER)).status)
