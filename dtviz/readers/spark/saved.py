"""The folder that Spark saves a model in: JSON for the settings, Parquet for the data."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dtviz.errors import DtvizError
from dtviz.limits import MAX_MODEL_BYTES, check_limit
from dtviz.readers.strict_json import parse_json

Folder = Path | zipfile.Path

_NEWEST_MAJOR_VERSION = 4
_MOST_STAGES = 10_000
# The stages that wrap another model, and the folder in which each keeps it.
_WRAPPERS = {
    "CrossValidatorModel": "bestModel",
    "TrainValidationSplitModel": "bestModel",
    "RFormulaModel": "pipelineModel",
}


class Stage:
    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        parts = _parts(folder / "metadata")
        if not parts:
            raise DtvizError(
                f"There is no metadata/part-00000 in {folder.name or 'it'}. Give the whole folder "
                "that Spark ML's model.save() writes, or a zip of it."
            )
        self.metadata = parse_json(b"".join(part.read_bytes() for part in parts))
        package, _, self.kind = self.metadata["class"].rpartition(".")
        if package.startswith("org.apache.spark.mllib"):
            raise DtvizError(
                "This model is from Spark's older mllib API. Load a tree's toDebugString() instead."
            )
        if not package.startswith(("org.apache.spark.ml", "pyspark.ml")):
            self.kind = self.metadata["class"]
        version = self.metadata["sparkVersion"]
        if int(version.partition(".")[0]) > _NEWEST_MAJOR_VERSION:
            raise DtvizError(f"Spark {version} is newer than any whose files dtviz knows.")
        self.settings = self.metadata.get("defaultParamMap", {}) | self.metadata["paramMap"]

    def columns(self, side: str) -> list[str]:
        """The names of its "input" or "output" columns."""
        one = self.settings.get(f"{side}Col")
        return list(self.settings.get(f"{side}Cols") or ([one] if one else []))

    def table(self, name: str = "data") -> Any:
        import pyarrow as pa

        tables = [_parquet(part.read_bytes()) for part in _parts(self.folder / name)]
        if not tables:
            raise DtvizError(f"The {self.kind} lacks its {name} folder. Copy the whole model.")
        return pa.concat_tables(tables)

    def record(self) -> dict[str, Any]:
        return dict(self.table().slice(0, 1).to_pylist()[0])


def _parts(folder: Folder) -> list[Folder]:
    entries: list[Folder] = list(folder.iterdir()) if folder.is_dir() else []
    return sorted((each for each in entries if each.name.startswith("part-")), key=str)


def _parquet(content: bytes) -> Any:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(pa.BufferReader(content))
        # A file can state false sizes, so count the bytes as they are unpacked.
        batches, unpacked = [], 0
        for batch in file.iter_batches(use_threads=False):
            batches.append(batch)
            _check_expansion(unpacked := unpacked + batch.nbytes, len(content), 2000)
        table = pa.Table.from_batches(batches, file.schema_arrow)
        table.validate(full=True)
    except (pa.ArrowException, OSError) as error:
        raise DtvizError(f"A Parquet file of the model is damaged ({error}).") from None
    return table


def _check_expansion(unpacked: int, packed: int, ratio: int) -> None:
    limit = min(10_000_000 + ratio * packed, MAX_MODEL_BYTES)
    check_limit("bytes once unpacked", unpacked, limit, "No real model packs so tightly.")


def zipped_folder(archive: zipfile.ZipFile, packed: int) -> Folder:
    """The model may be at the top of the archive, or inside the folders that were zipped."""
    _check_expansion(sum(each.file_size for each in archive.infolist()), packed, 200)
    names = [name for name in archive.namelist() if "/metadata/part-" in f"/{name}"]
    outermost = min(names, key=lambda name: name.count("/"), default="")
    return zipfile.Path(archive, outermost.rpartition("metadata/part-")[0])


def stages(folder: Folder) -> Iterator[Stage]:
    """The steps of a model in order, with pipelines and searches opened up."""
    pending = [folder]
    for _ in range(_MOST_STAGES):
        if not pending:
            return
        stage = Stage(pending.pop())
        if stage.kind == "PipelineModel":
            # Each folder's name begins with its stage's number, padded with zeros.
            inside: list[Folder] = list((stage.folder / "stages").iterdir())
            inside = [each for each in inside if each.name[:1].isdigit() and each.is_dir()]
            inside.sort(key=str)
            if [each.name.partition("_")[2] for each in inside] != stage.settings["stageUids"]:
                raise DtvizError("The pipeline lacks some of its stages. Copy the whole model.")
            pending += reversed(inside)
        elif stage.kind in _WRAPPERS:
            pending.append(stage.folder / _WRAPPERS[stage.kind])
        else:
            yield stage
    raise DtvizError(f"The pipeline has more than {_MOST_STAGES:,} stages, or holds itself.")
