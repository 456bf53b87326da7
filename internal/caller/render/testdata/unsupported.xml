<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="dsh-testkit" tests="13" failures="0" errors="1" skipped="2" time="4.200" timestamp="2026-09-01T12:00:00">
  <properties>
    <property name="verdict" value="unsupported"></property>
    <property name="runId" value="20260901120000-0a1b2c3d"></property>
    <property name="subject" value="@acme/dsh-notes 1.2.0"></property>
    <property name="DSH" value="0.1.0-rc.8"></property>
    <property name="profile" value="web"></property>
    <property name="sandbox" value="landlock"></property>
    <property name="note" value="Only the stages up to reboot were asked for., The source is mutable: the same input may give other bytes later., The plugin ran on the caller&#39;s machine, with no container."></property>
  </properties>
  <testcase name="resolve" classname="dsh.lifecycle" time="0.000">
    <error message="The network observer is required." type="unsupported">error coverage.unavailable&#xA;The network observer is required.&#xA;Fix: Use Docker.</error>
  </testcase>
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
</testsuite>
