# snakemake --cores 8 --configfile my.yaml; without a file, config/default.yaml runs.
from snakemake.utils import min_version

min_version("9.27")

from mdlsweep.workflow.snakefile import Sweep

sweep = Sweep(workflow, config)


rule all:
    input:
        sweep.targets,


include: "workflow/rules/cubes.smk"
include: "workflow/rules/report.smk"


onstart:
    sweep.stop_on_signals()
