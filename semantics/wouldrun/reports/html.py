"""The templates of the pages, in which a user's text stays text."""

from jinja2 import Environment, PackageLoader, StrictUndefined

MARK = '<meta name="generator" content="wouldrun">'


def rendered(template: str, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader("wouldrun.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template(template).render(**values)
