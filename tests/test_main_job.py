"""Import skills, work on them, chat with them and learn a new one, all as a client does."""

import json

from tests.support.chat import Chat, connect, last_text, proposal, tool_names, write_skills
from tests.support.model_server import Call, Hold, Say


def test_the_main_job(cast, installation, model, tmp_path):
    token = installation.run("create-token", cast.slug, cast.owner.email).stdout.strip()

    do_the_main_job(installation, token, model, tmp_path)


def do_the_main_job(installation, token, model, tmp_path):
    http = connect(installation.url, token)

    def send(method, path, /, **values):
        return http.request(method, path, json=values).raise_for_status().json()

    def find(**query):
        return http.get("skills/", params=query).json()["results"]

    client = {"SKILLHALL_URL": installation.url, "SKILLHALL_TOKEN": token}
    imported = installation.run("import", write_skills(tmp_path), "--json", env=client)
    assert [item["outcome"] for item in json.loads(imported.stdout)["items"]] == ["created"] * 2

    send("POST", "skills/", name="greet", description="Says hello.", body="Wave.", scope="shared")
    assert {skill["name"] for skill in find()} >= {"greet", "plan-a-trip", "review-a-contract"}
    skill = find(q="legal agreements")[0]
    send("PATCH", f"skills/{skill['id']}/", version=skill["version"], body="Check the liability.")

    model.api_key = "key-of-the-test"
    endpoint = {"provider": "openai_compatible", "base_url": model.url, "api_key": model.api_key}
    connection = send("POST", "connections/", **endpoint)
    profile = send("POST", "profiles/", connection=connection["id"], model="scripted")
    send("PATCH", "settings/", review_interval=1)
    send("PATCH", "learning/", enabled=True)

    answer = Hold("Liability", then=" is uncapped.")
    learned = {"name": "cap-liability", "description": "Use to cap liability."}
    model.script(Call("SkillLoad", name="review-a-contract"), answer, Say(proposal(learned)))
    chat = Chat(http, profile["id"])
    turn_id = chat.start("Please review this contract")
    text = next(data for _number, kind, data in chat.events(turn_id) if kind == "text")
    assert text == {"delta": "Liability"}  # The model has not finished yet.
    answer.release()
    assert chat.finish(turn_id)["answer"] == "Liability is uncapped."
    offer, result = model.requests[:2]
    assert "SkillLoad" in tool_names(offer)
    assert "review-a-contract" in offer.json["messages"][0]["content"]
    assert "Check the liability." in last_text(result)

    assert chat.wait_for_review()["saved"] == 1
    [skill] = find(name="cap-liability")
    assert (skill["scope"], skill["created_by"]) == ("personal", "agent")
    chat.say("And the next one")
    assert "cap-liability" in last_text(model.requests[-1])
