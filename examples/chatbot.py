"""A chatbot that remembers. Run it with a user id; type `+` or `-` to rate the last reply."""

import os
import sys
import uuid

import httpx2
from openai import OpenAI

url, key = os.environ["MEMSTEWARD_URL"], os.environ["MEMSTEWARD_API_KEY"]
api = httpx2.Client(base_url=f"{url}/api/v1/", headers={"Authorization": f"Bearer {key}"})
api.event_hooks["response"].append(httpx2.Response.raise_for_status)
who = {"user_id": sys.argv[1], "session_id": str(uuid.uuid4())}
llm, chat, recalled = OpenAI(), [], None

while said := input("you> "):
    if recalled and (signal := {"+": "helpful", "-": "unhelpful"}.get(said)):
        api.post("feedback", json={"recall_id": recalled["id"], "signal": signal})
        continue
    recalled = api.post("recall", json=who | {"query": said}).json()
    chat.append({"role": "user", "content": said})
    prompt = [{"role": "system", "content": f"Be brief.\n{recalled['context']}"}, *chat]
    answer = llm.chat.completions.create(model=os.environ["OPENAI_MODEL"], messages=prompt)
    chat.append({"role": "assistant", "content": answer.choices[0].message.content})
    print("bot>", chat[-1]["content"])
    api.post("messages", json=who | {"messages": chat[-2:]})
    for question in recalled["questions"]:
        ids = [option["id"] for option in question["options"]]
        if (choice := input(f"bot> {question['text']} [{'/'.join(ids)}] ")) in ids:
            api.post(f"questions/{question['id']}/answer", json={"answer": choice})
