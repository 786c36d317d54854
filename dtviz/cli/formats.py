import click

from dtviz.formats import FORMATS


@click.command("formats")
def command() -> None:
    """List the formats that dtviz reads and writes."""
    rows = [("FORMAT", "READ", "WRITE", "ENDINGS", "")]
    for format in FORMATS:
        reads, writes = ("yes" if able else "-" for able in (format.signature, format.writer))
        rows.append((format.name, reads, writes, format.suffixes, format.description))
    for row in rows:
        click.echo("{:14}{:6}{:7}{:22}{}".format(*row).rstrip())
