import re

STUDY = "|".join(map(re.escape, sweep.studies))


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
        **sweep.resources("shard {shard}"),
    params:
        **sweep.params,
        cores=sweep.cores,
    shell:
        "{params.command} compute --results={params.results:q} --log={log:q}"
        " --run={wildcards.run:q} --shard={wildcards.shard:q} --cores={params.cores}"


# Inputs are `ancient` because the plan, not their times, says what is outdated.
rule assemble:
    input:
        ancient(sweep.shard_markers),
    output:
        built=touch(f"{sweep.runs}/{{run}}/{{study}}.built"),
    log:
        f"{sweep.runs}/{{run}}/{{study}}.built.log",
    conda:
        "../envs/job.yaml"
    resources:
        **sweep.resources("cube {study}"),
    params:
        **sweep.params,
    shell:
        "{params.command} assemble --results={params.results:q} --log={log:q}"
        " --study={wildcards.study:q} --staged={output.built:q}.zarr"


# A rename, so that a cube is whole or absent.
rule cube:
    input:
        built=ancient(sweep.built_marker),
    output:
        directory(sweep.cube),
    log:
        f"{sweep.runs}/{{study}}.log",
    wildcard_constraints:
        study=STUDY,
    localrule: True
    conda:
        "../envs/job.yaml"
    shell:
        "mv -- {input.built:q}.zarr {output:q} 2> {log:q}"
