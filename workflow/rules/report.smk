rule page:
    input:
        sweep.cubes,
    output:
        page=sweep.report,
        figures=report(
            directory(sweep.figures),
            patterns=["{study}/{figure}.png"],
            caption="../report/figure.rst",
            category="{study}",
            labels={"figure": "{figure}"},
        ),
    log:
        f"{sweep.runs}/report.log",
    conda:
        "../envs/job.yaml"
    threads: sweep.threads
    resources:
        **sweep.resources,
    params:
        **sweep.params,
        cores=sweep.cores,
    shell:
        "exec {params.command} report --results={params.results:q} --log={log:q} --cores={params.cores}"


# Last, so that a failed cell makes the run fail only once everything else is built.
rule check:
    input:
        page=rules.page.output.page,
        cubes=sweep.cubes,
    output:
        touch(f"{sweep.runs}/{{run}}/checked"),
    log:
        f"{sweep.runs}/{{run}}/checked.log",
    localrule: True
    conda:
        "../envs/job.yaml"
    params:
        **sweep.params,
    shell:
        "exec {params.command} check --results={params.results:q} --log={log:q}"
