"""Writes src/secrets/gitleaks.toml from a checkout of gitleaks. It needs Python 3.11.

    python import_gitleaks.py config/gitleaks.toml LICENSE > src/secrets/gitleaks.toml
"""

import json
import sys
from pathlib import Path

import tomllib

LEFT_OUT = {
    "generic-api-key",  # It takes the values in ordinary assertions for secrets.
    "private-key",  # It needs both markers, and `private_key.rs` does not.
}
# In source code a secret ends at a quote or a space. In a message it may end at any punctuation.
END, WIDER_END = r"""(?:[\x60'"\s;]|\\[nr]|$)""", r"(?:[^\w-]|$)"
# The rules with this go by a name before the value, such as `sentry_token =`.
ASSIGNMENT = r"(?:=|>|:{1,3}=|\|\||:|=>|\?=|,)"
# What comes before that name is no part of the secret, and makes the pattern slow.
LEAD_IN = r"[\w.-]{0,50}?"


def pattern(rule: dict[str, str]) -> str:
    regex = rule["regex"].replace(END, WIDER_END).replace(LEAD_IN, "")
    if rule["id"] == "sourcegraph-access-token":
        # Its third form is that of any commit's hash.
        return regex.replace("|[a-fA-F0-9]{40})", ")")
    if rule["id"] in ("jwt-base64", "microsoft-teams-webhook"):
        # Their groups are parts of the secret.
        return f"({regex})"
    return regex


def main() -> None:
    config, licence = (Path(path).read_text() for path in sys.argv[1:])
    print("# The rules of gitleaks (https://github.com/gitleaks/gitleaks), as import_gitleaks.py adapts them.\n#")
    print("\n".join(f"# {line}".rstrip() for line in licence.splitlines()))
    for rule in tomllib.loads(config)["rules"]:
        if "path" in rule or rule["id"] in LEFT_OUT:
            continue
        print(f'\n[[rule]]\nid = "{rule["id"]}"')
        print(f"regex = {json.dumps(pattern(rule))}\nkeywords = {json.dumps(rule['keywords'])}")
        if ASSIGNMENT in rule["regex"] or rule["id"] == "vault-service-token":
            print("random = true")


if __name__ == "__main__":
    main()
