from django.urls import path

from review.settings import api_keys, llm, members, policy, project

urlpatterns = [
    path("", project.general, name="settings"),
    path("logo/remove/", project.remove_logo, name="remove_logo"),
    path("policy/", policy.editor, name="policy"),
    path("policy/<int:number>/", policy.version, name="policy_version"),
    path("policy/<int:number>/restore/", policy.editor, name="policy_restore"),
    path("policy/reevaluate/", policy.reevaluate, name="reevaluate"),
    path("model/", llm.endpoint, name="llm"),
    path("model/test/", llm.check, name="check_llm"),
    path("model/remove/", llm.remove, name="remove_llm"),
    path("keys/", api_keys.api_keys, name="api_keys"),
    path("keys/<uuid:key_id>/rotate/", api_keys.rotate, name="rotate_key"),
    path("keys/<uuid:key_id>/revoke/", api_keys.revoke, name="revoke_key"),
    path("members/", members.members, name="members"),
    path("members/<int:membership_id>/", members.change_member, name="change_member"),
    path(
        "members/invitations/<int:invitation_id>/withdraw/",
        members.withdraw_invitation,
        name="withdraw_invitation",
    ),
]
