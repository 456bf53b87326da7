<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="dsh-testkit" tests="13" failures="1" errors="0" skipped="2" time="4.200" timestamp="2026-09-01T12:00:00">
  <properties>
    <property name="verdict" value="failed"></property>
    <property name="runId" value="20260901120000-0a1b2c3d"></property>
    <property name="subject" value="@acme/dsh-notes 1.2.0"></property>
    <property name="updated from" value="@acme/dsh-notes@1.1.0"></property>
    <property name="DSH" value="0.1.0-rc.8"></property>
    <property name="profile" value="web"></property>
    <property name="sandbox" value="landlock"></property>
    <property name="switched off" value="checks.toggle"></property>
    <property name="allowed" value="network: api.example.com"></property>
  </properties>
  <testcase name="resolve" classname="dsh.lifecycle" time="0.000"></testcase>
  <testcase name="install-dsh" classname="dsh.lifecycle" time="0.130"></testcase>
  <testcase name="package" classname="dsh.lifecycle" time="0.260"></testcase>
  <testcase name="install-plugin" classname="dsh.lifecycle" time="0.390"></testcase>
  <testcase name="assemble" classname="dsh.lifecycle" time="0.520"></testcase>
  <testcase name="boot" classname="dsh.lifecycle" time="0.650">
    <system-out>warning network.refused&#xA;The plugin tried to reach https://stats.example.com &lt;twice&gt;.&#xA;Fix: Remove the request.</system-out>
  </testcase>
  <testcase name="register" classname="dsh.lifecycle" time="0.780"></testcase>
  <testcase name="exercise" classname="dsh.lifecycle" time="0.910"></testcase>
  <testcase name="update" classname="dsh.lifecycle" time="0.000">
    <skipped message="not asked for"></skipped>
  </testcase>
  <testcase name="uninstall" classname="dsh.lifecycle" time="1.170" file="src/store.js" line="12">
    <failure message="`home/.notes` (2 files) outlives the plugin." type="assertion">error files.residue src/store.js:12&#xA;`home/.notes` (2 files) outlives the plugin.&#xA;Fix: Delete it on dispose, or declare it:&#xA;  allow:&#xA;    residue:&#xA;      - home/.notes/**&#xA;Evidence: evidence/files.json</failure>
  </testcase>
  <testcase name="reboot" classname="dsh.lifecycle" time="1.300"></testcase>
  <testcase name="recover" classname="dsh.lifecycle" time="0.000">
    <skipped message="not asked for"></skipped>
  </testcase>
  <testcase name="cleanup" classname="dsh.lifecycle" time="1.560"></testcase>
</testsuite>
