"""Only the parts of allauth that we use: there is no sign-up, and nothing that sends mail."""

from allauth.account import views as account
from allauth.socialaccount import views as social
from allauth.socialaccount.providers.openid_connect import views as oidc
from django.urls import include, path

from review.access import views

urlpatterns = [
    path("login/", account.login, name="account_login"),
    path("logout/", account.logout, name="account_logout"),
    path("inactive/", account.account_inactive, name="account_inactive"),
    path("reauthenticate/", account.reauthenticate, name="account_reauthenticate"),
    path("password/", account.password_change, name="account_change_password"),
    path("password/choose/", views.choose_password, name="choose_password"),
    # allauth's name for the same page, where it sends an account with no password.
    path("password/choose/", views.choose_password, name="account_set_password"),
    path("link/<slug:token>/", views.signin_link, name="signin_link"),
    path("invitation/<slug:token>/", views.invitation, name="invitation"),
    path("2fa/", include("allauth.mfa.urls")),
    path("connections/", social.connections, name="socialaccount_connections"),
    path("oidc/cancelled/", social.login_cancelled, name="socialaccount_login_cancelled"),
    path("oidc/<slug:provider_id>/login/", views.single_sign_on, name="openid_connect_login"),
    path("oidc/<slug:provider_id>/login/callback/", oidc.callback, name="openid_connect_callback"),
]
