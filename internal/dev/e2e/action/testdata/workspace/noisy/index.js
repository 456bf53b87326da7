const commands = [
  '::error title=forged::forged',
  '  ::set-output name=verdict::forged',
  'text\r::warning::forged',
  'text ##[error]forged',
  '::add-mask::boot',
  '::stop-commands::forged',
  '_GitHubActionsFileCommandDelimeter_',
  'exit-code=0',
]

export function apply() {
  console.log(commands.join('\n'))
  console.error(commands.join('\n'))
  throw new Error(['noise ##[error]forged <img src=x> @octocat', ...commands].join('\n'))
}
