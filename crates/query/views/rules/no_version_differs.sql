-- Whether no version that the logs of `own` and `other` both show differs.
(
    own.python_minor <> other.python_minor OR own.runner_digest <> other.runner_digest
    OR own.installed_digest <> other.installed_digest
) IS NOT TRUE
