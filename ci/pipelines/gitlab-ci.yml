# This pipeline runs the suites every night on self-hosted shell runners, with one job for each
# class of host, and merges their reports. Copy it to .gitlab-ci.yml in a fork, list your runners'
# tags, and add a pipeline schedule.
stages: [test, report]

workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "web"

conformance:
  stage: test
  parallel:
    matrix:
      - HOST_CLASS: [intel-icelake, amd-milan]
  tags: [$HOST_CLASS]
  # Two runs on one host would contend for its counters.
  resource_group: vpmucheck-$HOST_CLASS
  timeout: 1h
  script:
    # The baseline is this runner's last green night. To accept a regression, delete it.
    - baseline=$HOME/.local/state/vpmucheck/baseline
    - if [ -d "$baseline" ]; then set -- --baseline "$baseline"; fi
    # Add --dedicated-host if no other VM ever runs there.
    - ci/run-suites --target kvm --require ci/required/any-host.txt --out "results/$HOST_CLASS" "$@"
    - install -D -m644 "results/$HOST_CLASS/results.json" "$baseline/results.json"
  after_script:
    - build/vpmucheck doctor || true
  artifacts:
    when: always
    paths: [results/]
    reports:
      junit: results/$HOST_CLASS/junit.xml

report:
  stage: report
  when: always
  tags: [amd-milan]
  script:
    - ci/build
    - build/vpmucheck report results --format html --out public/index.html
  artifacts:
    paths: [public/]
