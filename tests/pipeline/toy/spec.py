from mdlsweep.studies.axes import SEED, D, N
from mdlsweep.sweep.config.axes import Axis, choice
from mdlsweep.sweep.protocol import Cost, Kind, Recipe, StudySettings, Variable


class Toy(StudySettings):
    offset: float = 0
    seconds: float = 1  # what the cost model says of each (d, seed)
    megabytes: float = 1


KIND = Kind(
    axes=(D, N, Axis("method", choice("double", "square"), "method", default="double"), SEED),
    shared=("n", "method"),
    scalars=("value",),
    variables={"value": Variable(("d", "n", "method", "seed"), "value", "1", "none")},
    cost=lambda grid, settings: Cost(settings.seconds, settings.megabytes * 1e6),
    settings=Toy,
    recipe_axes=("method",),
    recipe=lambda point, settings: Recipe(
        {"offset": settings.offset}, {point["method"]: (f"mdlsweep.studies.toy.{point['method']}",)}
    ),
)
