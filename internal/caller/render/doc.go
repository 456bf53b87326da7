// Package render projects a report onto the terminal, JUnit and Markdown, and shows a run's progress.
//
// Every string in a report is untrusted, its enumerations included, since stored reports are rendered too.
// No projection holds a control sequence, a bidi override or a line that GitHub Actions would obey,
// and none lets a string add markup.
package render
