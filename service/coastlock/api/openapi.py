"""Prints the API's description: `python -m coastlock.api.openapi > openapi.yaml`."""

import yaml

from coastlock.api.app import create_app


def openapi_yaml() -> str:
    return yaml.safe_dump(create_app().openapi(), sort_keys=False, width=100)


if __name__ == "__main__":
    print(openapi_yaml(), end="")
