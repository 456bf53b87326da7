<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="dsh-testkit" tests="16" failures="2" errors="0" skipped="2" time="4.200" timestamp="2026-09-01T12:00:00">
  <properties>
    <property name="verdict" value="flaky"></property>
    <property name="runId" value="20260901120000-0a1b2c3d"></property>
    <property name="subject" value="@acme/dsh-notes 1.2.0"></property>
    <property name="DSH" value="0.1.0-rc.8"></property>
    <property name="profile" value="web"></property>
    <property name="sandbox" value="landlock"></property>
  </properties>
  <testcase name="resolve" classname="dsh.lifecycle" time="0.000"></testcase>
  <testcase name="install-dsh" classname="dsh.lifecycle" time="0.130"></testcase>
  <testcase name="package" classname="dsh.lifecycle" time="0.260"></testcase>
  <testcase name="install-plugin" classname="dsh.lifecycle" time="0.390"></testcase>
  <testcase name="assemble" classname="dsh.lifecycle" time="0.520"></testcase>
  <testcase name="boot" classname="dsh.lifecycle" time="0.650"></testcase>
  <testcase name="register" classname="dsh.lifecycle" time="0.780"></testcase>
  <testcase name="exercise" classname="dsh.lifecycle" time="0.910"></testcase>
  <testcase name="update" classname="dsh.lifecycle" time="0.000">
    <skipped message="not asked for"></skipped>
  </testcase>
  <testcase name="uninstall" classname="dsh.lifecycle" time="1.170"></testcase>
  <testcase name="reboot" classname="dsh.lifecycle" time="1.300"></testcase>
  <testcase name="recover" classname="dsh.lifecycle" time="0.000">
    <skipped message="not asked for"></skipped>
  </testcase>
  <testcase name="cleanup" classname="dsh.lifecycle" time="1.560"></testcase>
  <testcase name="attempt 1" classname="dsh.attempts" time="3.900"></testcase>
  <testcase name="attempt 2" classname="dsh.attempts" time="61.000">
    <failure message="failed" type="failed"></failure>
  </testcase>
  <testcase name="verdict" classname="dsh.run" time="0.000">
    <failure message="flaky" type="flaky">error run.flaky&#xA;Attempt 2 failed at boot.&#xA;Fix: Look for a race.</failure>
  </testcase>
</testsuite>
