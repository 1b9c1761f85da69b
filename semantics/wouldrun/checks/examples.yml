# An example of each check. A line that starts with - is only in the version that the check reports,
# and one with + only in the fixed version. Tasks have a type only where it matters.
cycle: |2
   tasks:
     - task_key: load
  -    depends_on: [{task_key: report}]
     - task_key: report
       depends_on: [{task_key: load}]
unknown-dependency: |2
   tasks:
     - task_key: load_orders
     - task_key: report
  -    depends_on: [{task_key: load_order}]
  +    depends_on: [{task_key: load_orders}]
duplicate-task-key: |2
   tasks:
     - task_key: load
  -  - task_key: load
  +  - task_key: load_refunds
missing-outcome: |2
   tasks:
     - task_key: has_rows
       condition_task: {left: "{{job.run_id}}", op: GREATER_THAN, right: "0"}
     - task_key: publish
  -    depends_on: [{task_key: has_rows}]
  +    depends_on: [{task_key: has_rows, outcome: "true"}]
outcome-on-plain-task: |2
   tasks:
     - task_key: load
     - task_key: report
  -    depends_on: [{task_key: load, outcome: "true"}]
  +    depends_on: [{task_key: load}]
invalid-value: |2
   tasks:
     - task_key: load
     - task_key: report
       depends_on: [{task_key: load}]
  -    run_if: ALL_SUCCEEDED
  +    run_if: ALL_SUCCESS
unknown-reference: |2
   parameters: [{name: run_date, default: "2026-01-01"}]
   tasks:
     - task_key: load
       notebook_task:
  -      base_parameters: {day: "{{job.parameters.date}}"}
  +      base_parameters: {day: "{{job.parameters.run_date}}"}
reference-not-upstream: |2
   tasks:
     - task_key: load
     - task_key: report
  +    depends_on: [{task_key: load}]
       notebook_task:
         base_parameters: {batch: "{{tasks.load.values.batch}}"}
retries-on-for-each: |2
   tasks:
     - task_key: regions
  -    max_retries: 2
       for_each_task:
         inputs: '["emea", "apac"]'
         task:
           task_key: region
  +        max_retries: 2
invalid-for-each: |2
   tasks:
     - task_key: regions
       for_each_task:
  -      inputs: '["emea", {"name": "apac"}]'
  +      inputs: '["emea", "apac"]'
         task: {task_key: region}
run-job-cycle: |2
   resources:
     jobs:
       nightly:
         tasks: [{task_key: publish, run_job_task: {job_id: "${resources.jobs.publish.id}"}}]
       publish:
         tasks:
           - task_key: swap_views
  -        - {task_key: again, run_job_task: {job_id: "${resources.jobs.nightly.id}"}}
run-job-too-deep: |2
   resources:
     jobs:
  -    a: {tasks: [{task_key: call, run_job_task: {job_id: "${resources.jobs.b.id}"}}]}
  +    a: {tasks: [{task_key: call, run_job_task: {job_id: "${resources.jobs.c.id}"}}]}
       b: {tasks: [{task_key: call, run_job_task: {job_id: "${resources.jobs.c.id}"}}]}
       c: {tasks: [{task_key: call, run_job_task: {job_id: "${resources.jobs.d.id}"}}]}
       d: {tasks: [{task_key: call, run_job_task: {job_id: "${resources.jobs.e.id}"}}]}
       e: {tasks: [{task_key: work}]}
too-many-tasks: |2
   tasks:
  -  - task_key: load_1
  -  # and so on, up to load_1001
  +  - task_key: load_all
  +    for_each_task: {inputs: "{{job.parameters.tables}}", concurrency: 20, task: {task_key: load}}
  +parameters: [{name: tables, default: "[1, 2, 3]"}]
undefined-compute: |2
   job_clusters: [{job_cluster_key: small}]
   tasks:
     - task_key: load
  -    job_cluster_key: smal
  +    job_cluster_key: small
wrong-compute: |2
   tasks:
     - task_key: summary
  -    existing_cluster_id: 0101-120000-abcd
       sql_task: {warehouse_id: "1234", file: {path: /Shared/summary.sql}}
invalid-git-path: |2
   git_source: {git_url: "https://example.com/etl.git", git_branch: main}
   tasks:
     - task_key: load
  -    notebook_task: {source: GIT, notebook_path: ./etl/load}
  +    notebook_task: {source: GIT, notebook_path: etl/load}
incomplete-job: |2
   job_id: 17
  -next_page_token: Z29vZA
   settings:
     tasks:
       - task_key: from_page_one
  +    - task_key: from_page_two
missing-compute: |2
   bundle: {name: shop}
   resources:
     jobs:
       orders:
         tasks:
           - task_key: load
             spark_python_task: {python_file: load.py}
  +          existing_cluster_id: 0101-1-a
dangling-reference: |2
   bundle: {name: shop}
   variables: {catalog: {default: main}}
   resources:
     jobs:
       orders:
  -      parameters: [{name: catalog, default: "${var.catalgo}"}]
  +      parameters: [{name: catalog, default: "${var.catalog}"}]
         tasks: [{task_key: load, notebook_task: {notebook_path: /etl/load}}]
invalid-bundle: |2
   bundle: {name: shop}
   resources:
     jobs:
       orders: {tasks: [{task_key: load, notebook_task: {notebook_path: /etl/load}}]}
     pipelines:
  -    orders: {name: orders}
  +    orders_pipeline: {name: orders}
invalid-schedule: |2
   schedule:
  -  quartz_cron_expression: "0 2 * * *"
  +  quartz_cron_expression: "0 0 2 * * ?"
     timezone_id: UTC
   tasks: [{task_key: load}]
masked-failure: |2
   tasks:
     - task_key: load
     - task_key: cleanup
       depends_on: [{task_key: load}]
       run_if: ALL_DONE
  +  - task_key: loaded
  +    depends_on: [{task_key: load}]
fails-by-default: |2
   schedule: {quartz_cron_expression: "0 0 2 * * ?", timezone_id: UTC}
   parameters:
  -  - {name: tables, default: "orders,customers"}
  +  - {name: tables, default: '["orders", "customers"]'}
   tasks:
     - task_key: load_all
       for_each_task: {inputs: "{{job.parameters.tables}}", task: {task_key: load}}
never-runs: |2
   tasks:
     - task_key: is_prod
  -    condition_task: {left: prod, op: EQUAL_TO, right: production}
  +    condition_task: {left: prod, op: EQUAL_TO, right: prod}
     - task_key: publish
       depends_on: [{task_key: is_prod, outcome: "true"}]
disputed-behaviour: |2
   tasks:
     - task_key: load
     - task_key: page_oncall
       depends_on: [{task_key: load}]
       run_if: AT_LEAST_ONE_FAILED
     - task_key: report
       depends_on: [{task_key: load}, {task_key: page_oncall}]
  +    run_if: NONE_FAILED
value-may-be-missing: |2
   tasks:
     - task_key: load
     - task_key: audit
       depends_on: [{task_key: load}]
       run_if: ALL_DONE
       notebook_task:
  -      base_parameters: {rows: "{{tasks.load.values.rows}}"}
  +      base_parameters: {state: "{{tasks.load.result_state}}"}
unset-task-value: |2
   # load.py: dbutils.jobs.taskValues.set("batch_id", 7)
   tasks:
     - task_key: load
       notebook_task: {notebook_path: load.py}
     - task_key: report
       depends_on: [{task_key: load}]
       notebook_task:
  -      base_parameters: {batch: "{{tasks.load.values.batchid}}"}
  +      base_parameters: {batch: "{{tasks.load.values.batch_id}}"}
numeric-equality: |2
   tasks:
     - task_key: profile
     - task_key: is_clean
       depends_on: [{task_key: profile}]
       condition_task:
         left: "{{tasks.profile.values.null_pct}}"
  -      op: EQUAL_TO
  +      op: LESS_THAN_OR_EQUAL
         right: "0.0"
impossible-comparison: |2
   tasks:
     - task_key: load
     - task_key: loaded
       depends_on: [{task_key: load}]
       run_if: ALL_DONE
  -    condition_task: {left: "{{tasks.load.result_state}}", op: EQUAL_TO, right: SUCCESS}
  +    condition_task: {left: "{{tasks.load.result_state}}", op: EQUAL_TO, right: success}
unlimited-retries: |2
  +timeout_seconds: 7200
   tasks:
     - task_key: load
       max_retries: -1
ignored-setting: |2
  -max_retries: 3
   tasks:
     - task_key: load
  +    max_retries: 3
job-timeout-too-short: |2
  -timeout_seconds: 1800
  +timeout_seconds: 3600
   tasks:
     - task_key: load
       timeout_seconds: 3600
missing-dependency: |2
   facts:
     load: {writes: [raw.orders]}
     report: {reads: [raw.orders]}
   definition:
     - task_key: load
     - task_key: report
  +    depends_on: [{task_key: load}]
write-race: |2
   facts:
     load_web: {writes: [raw.orders]}
     load_shops: {writes: [raw.orders]}
   definition:
     - task_key: load_web
     - task_key: load_shops
  +    depends_on: [{task_key: load_web}]
unsafe-retry: |2
   facts:
     append_orders: {idempotent: false}
   definition:
     - task_key: append_orders
  -    max_retries: 2
continuous-pipeline: |2
   resources:
     pipelines:
  -    ingest: {continuous: true}
  +    ingest: {continuous: false}
     jobs:
       nightly:
         tasks: [{task_key: refresh, pipeline_task: {pipeline_id: "${resources.pipelines.ingest.id}"}}]
misspelt-field: |2
   tasks:
     - task_key: load
     - task_key: report
  -    depend_on: [{task_key: load}]
  +    depends_on: [{task_key: load}]
missing-task-type: |2
   tasks:
     - task_key: load
  +    notebook_task: {notebook_path: /etl/load}
unresolved-variable: |2
   variables:
     retries:
       description: How often to retry
  +    default: 2
   resources:
     jobs:
       nightly:
         tasks: [{task_key: load, max_retries: "${var.retries}"}]
unused-ignore: |2
   tasks:
  -  - task_key: load  # wouldrun: ignore[never-runs] from an older design
  +  - task_key: load
repeated-key: |2
   resources:
     jobs:
       orders:
         tasks:
           - task_key: load
  -          max_retries: 1
             max_retries: 2
unquoted-number: |2
   resources:
     jobs:
       orders:
  -      parameters: [{name: version, default: 2.0}]
  +      parameters: [{name: version, default: "2.0"}]
         tasks: [{task_key: load}]
unknown-field: |2
   tasks:
     - task_key: load
  -    owner: data-platform
  +    description: Owned by data-platform
silent-failure: |2
   schedule: {quartz_cron_expression: "0 0 6 * * ?", timezone_id: UTC}
  +email_notifications: {on_failure: [oncall@example.com]}
   tasks:
     - task_key: load
timeout-silences-handler: |2
   timeout_seconds: 3600
  +email_notifications: {on_failure: [oncall@example.com]}
   tasks:
     - task_key: load
     - task_key: page
       depends_on: [{task_key: load}]
       run_if: AT_LEAST_ONE_FAILED
unknown-child-parameter: |2
   resources:
     jobs:
       nightly:
         tasks:
           - task_key: publish
             run_job_task:
               job_id: ${resources.jobs.marts.id}
  -            job_parameters: {batch: "7"}
  +            job_parameters: {batch_id: "7"}
       marts:
         parameters: [{name: batch_id, default: ""}]
         tasks:
           - task_key: swap_views
shared-pipeline: |2
   tasks:
     - task_key: orders
       pipeline_task: {pipeline_id: sales}
     - task_key: refunds
  +    depends_on: [{task_key: orders}]
       pipeline_task: {pipeline_id: sales}
overlapping-runs: |2
   schedule: {quartz_cron_expression: "0 0 * * * ?", timezone_id: UTC}
   tasks:
     - task_key: load
  -    timeout_seconds: 7200
  +    timeout_seconds: 3000
clock-change: |2
   schedule:
  -  quartz_cron_expression: "0 30 2 * * ?"
  +  quartz_cron_expression: "0 30 3 * * ?"
     timezone_id: Europe/Paris
   tasks: [{task_key: load}]
unbounded-duration: |2
   tasks:
     - task_key: load
  +    timeout_seconds: 3600
retry-on-timeout-without-timeout: |2
   tasks:
     - task_key: load
       max_retries: 2
       retry_on_timeout: true
  +    timeout_seconds: 1800
unneeded-dependency: |2
   facts:
     load_orders: {writes: [raw.orders], duration: 15m}
     load_stock: {reads: [erp.stock], duration: 15m}
   definition:
     - task_key: load_orders
     - task_key: load_stock
  -    depends_on: [{task_key: load_orders}]
redundant-dependency: |2
   tasks:
     - task_key: load
     - task_key: transform
       depends_on: [{task_key: load}]
     - task_key: report
  -    depends_on: [{task_key: load}, {task_key: transform}]
  +    depends_on: [{task_key: transform}]
serial-loop: |2
   tasks:
     - task_key: regions
       for_each_task:
         inputs: '["emea", "amer", "apac"]'
  +      concurrency: 3
         task: {task_key: region}
concurrency-has-no-effect: |2
  -max_concurrent_runs: 4
   tasks:
     - task_key: refresh
       pipeline_task: {pipeline_id: "1234"}
disabled-cascade: |2
   tasks:
     - task_key: enrich
       disabled: true
     - task_key: report
       depends_on: [{task_key: enrich}]
  +    run_if: ALL_DONE
bypassed-gate: |2
   parameters: [{name: publish, default: "yes"}]
   tasks:
     - task_key: build
     - task_key: approved
       condition_task: {left: "{{job.parameters.publish}}", op: EQUAL_TO, right: "yes"}
     - task_key: publish
       depends_on: [{task_key: build}, {task_key: approved, outcome: "true"}]
  -    run_if: NONE_FAILED
shadowed-parameter: |2
   parameters: [{name: env, default: prod}]
   tasks:
     - task_key: smoke_test
       notebook_task:
  -      base_parameters: {env: staging}
  +      base_parameters: {test_env: staging}
literal-reference: |2
   tasks:
     - task_key: load
       notebook_task:
  -      base_parameters: {run: "{{jobs.run_id}}"}
  +      base_parameters: {run: "{{job.run_id}}"}
deprecated-reference: |2
   tasks:
     - task_key: load
       notebook_task:
  -      base_parameters: {run: "{{parent_run_id}}"}
  +      base_parameters: {run: "{{job.run_id}}"}
serverless-retry: |2
   tasks:
     - task_key: append_orders
       notebook_task: {notebook_path: /etl/append_orders}
  +    disable_auto_optimization: true
