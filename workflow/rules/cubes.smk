import re

STUDY = "|".join(map(re.escape, sweep.studies)) or "$^"


# Cells go to the store, which is no declared output: Snakemake deletes those on failure and before a rerun.
rule compute:
    output:
        touch(f"{sweep.runs}/{{run}}/shard-{{shard}}.done"),
    log:
        f"{sweep.runs}/{{run}}/shard-{{shard}}.log",
    conda:
        "../envs/job.yaml"
    threads: sweep.threads
    resources:
        **sweep.resources,
    params:
        **sweep.params,
        cores=sweep.cores,
    shell:
        "exec {params.command} compute --results={params.results:q} --log={log:q}"
        " --run={wildcards.run:q} --shard={wildcards.shard:q} --cores={params.cores}"


# One job builds all the outdated cubes aside. Inputs are `ancient` because the plan, not their times, says
# what is outdated.
rule assemble:
    input:
        ancient(sweep.shard_markers),
    output:
        touch(f"{sweep.runs}/{{run}}/cubes.staged"),
    log:
        f"{sweep.runs}/{{run}}/assemble.log",
    conda:
        "../envs/job.yaml"
    threads: sweep.threads
    resources:
        **sweep.resources,
    params:
        **sweep.params,
        cores=sweep.cores,
    shell:
        "exec {params.command} assemble --results={params.results:q} --log={log:q} --cores={params.cores}"


# A rename, so that a cube is whole or absent. A current cube comes here only if the user forces it.
rule cube:
    input:
        ancient(sweep.staged_marker),
    output:
        directory(sweep.cube),
    log:
        f"{sweep.runs}/{{study}}.zarr.log",
    wildcard_constraints:
        study=STUDY,
    localrule: True
    conda:
        "../envs/job.yaml"
    params:
        **sweep.params,
        staged=sweep.staged,
    shell:
        "[ -d {params.staged:q} ] ||"
        " {params.command} assemble --results={params.results:q} --log={log:q} --study={wildcards.study:q};"
        " mv -- {params.staged:q} {output:q} 2> {log:q}"
