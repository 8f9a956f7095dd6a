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
    resources:
        **sweep.resources("report"),
    params:
        **sweep.params,
    shell:
        "{params.command} report --results={params.results:q} --log={log:q}"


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
        "{params.command} check --log={log:q} --cubes {input.cubes:q}"
