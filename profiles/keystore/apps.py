from django.apps import AppConfig


class KeyStoreConfig(AppConfig):
    name = "profiles.keystore"
    label = "keystore"
