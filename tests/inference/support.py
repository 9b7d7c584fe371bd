from dataclasses import dataclass

import yaml

from tests.harness import Result


@dataclass
class Drafted:
    text: str
    warnings: str
    checked: Result

    @property
    def draft(self):
        return yaml.safe_load(self.text)

    @property
    def rows(self):
        assert (self.checked.status, self.checked.err, self.warnings) == (0, "", ""), self.text
        return self.checked.lines

    def settings(self, name):
        """A field's, but for its name."""
        (field,) = (field for field in self.draft["fields"] if field["name"] == name)
        return {setting: value for setting, value in field.items() if setting != "name"}


def drafted(feedport, content, *options, name="sample.txt"):
    """Take a sample through `infer`, `apply` and `check`."""
    path = feedport.write(content, name)
    inferred = feedport("infer", path, "--name", "t", *options)
    assert inferred.status == 0, inferred.err
    applied = feedport("apply", feedport.write(inferred.out, "draft.yaml"))
    assert applied.status == 0, applied.err + inferred.out
    return Drafted(inferred.out, inferred.err, feedport("check", "t", path))
