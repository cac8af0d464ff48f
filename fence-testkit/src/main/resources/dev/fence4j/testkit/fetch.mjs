// Prints the body of each address that answers.
for (const url of process.argv.slice(2)) {
  try {
    const response = await fetch(url);
    if (response.ok) console.log(await response.text());
  } catch (error) {
    console.error(url, error);
  }
}
