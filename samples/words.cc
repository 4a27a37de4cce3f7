// SPDX-License-Identifier: MIT
/*
 * Prints the commonest words of its input: an ordinary program to try `tally stat` and
 * `tally record` on. Its three steps are marked as regions.
 */
#include <algorithm>
#include <cctype>
#include <iostream>
#include <map>
#include <string>
#include <tally.h>
#include <vector>

using Words = std::vector<std::string>;
using Counts = std::map<std::string, int>;
using Ranking = std::vector<std::pair<int, std::string>>;

Words split(std::istream &input)
{
	TALLY_SCOPE("split");
	Words words;

	for (std::string word; input >> word;) {
		for (char &letter : word)
			letter = std::tolower(static_cast<unsigned char>(letter));
		words.push_back(word);
	}
	return words;
}

Counts count(const Words &words)
{
	TALLY_SCOPE("count");
	Counts counts;

	for (const auto &word : words)
		counts[word]++;
	return counts;
}

Ranking rank(const Counts &counts)
{
	TALLY_SCOPE("rank");
	Ranking ranking;

	for (const auto &[word, times] : counts)
		ranking.emplace_back(times, word);
	std::sort(ranking.rbegin(), ranking.rend());
	ranking.resize(std::min<size_t>(ranking.size(), 3));
	return ranking;
}

int main()
{
	for (const auto &[times, word] : rank(count(split(std::cin))))
		std::cout << times << ' ' << word << '\n';
}
