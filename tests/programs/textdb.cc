// SPDX-License-Identifier: GPL-2.0-only
// A larger workload with deep inlining and thousands of functions: it makes up
// log lines, parses them with std::regex and runs queries over many kinds of
// standard container. Also has virtual calls, std::function and exceptions.
// usage: textdb [rounds]
#include <algorithm>
#include <cstdio>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <queue>
#include <random>
#include <regex>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>
#include <tuple>
#include <unordered_map>
#include <variant>
#include <vector>

struct Row {
	std::string user, verb, path;
	int status;
	long bytes;
};
using Rows = std::vector<Row>;

static std::mt19937 rng(42);

static std::string make_word()
{
	static const char *const parts[] = { "ka", "lo", "mi", "ne", "su", "tor", "vex", "za" };
	std::string word;

	for (int n = 1 + rng() % 3; n; n--)
		word += parts[rng() % 8];
	return word;
}

static std::string make_line()
{
	static const char *const verbs[] = { "GET", "GET", "GET", "PUT", "POST", "DELETE" };
	std::ostringstream line;

	line << make_word() << ' ' << verbs[rng() % 6] << ' ';
	for (int n = 1 + rng() % 3; n; n--)
		line << '/' << make_word();
	if (rng() % 400)
		line << ' ' << (rng() % 10 ? 200 : 400 + rng() % 5) << ' ' << rng() % 100000;
	return line.str();
}

static Row parse(const std::string &line)
{
	static const std::regex format(
		R"(([a-z]+) (GET|PUT|POST|DELETE) ((?:/\w+)+) (\d{3}) (\d+))");
	std::smatch m;

	if (!std::regex_match(line, m, format))
		throw std::invalid_argument(line);
	return { m[1], m[2], m[3], std::stoi(m[4]), std::stol(m[5]) };
}

struct Query {
	virtual ~Query() = default;
	virtual size_t run(const Rows &rows) = 0;
};

// Each key type instantiates its own containers and algorithms.
template <class KeyOf> struct GroupBy : Query {
	using Key = std::invoke_result_t<KeyOf, const Row &>;
	using Group = std::pair<Key, long>;
	KeyOf key_of;

	explicit GroupBy(KeyOf f) : key_of(f)
	{
	}

	size_t run(const Rows &rows) override
	{
		std::map<Key, long> totals;
		std::multiset<Key> window;
		std::deque<Key> recent;
		size_t repeats = 0;

		for (const Row &row : rows) {
			Key key = key_of(row);

			totals[key] += row.bytes;
			repeats += window.count(key);
			window.insert(key);
			recent.push_back(key);
			if (recent.size() > 24) {
				window.erase(window.find(recent.front()));
				recent.pop_front();
			}
		}
		std::vector<Group> groups(totals.begin(), totals.end());
		auto heavier = [](const Group &a, const Group &b) { return a.second > b.second; };

		std::stable_sort(groups.begin(), groups.end(), heavier);
		std::list<Group> top(groups.begin(), groups.begin() + (groups.size() + 1) / 2);

		top.sort();
		std::sort(groups.begin(), groups.end());
		std::priority_queue<Group> heap(groups.begin(), groups.end());

		while (heap.size() > 1)
			heap.pop();
		return repeats + top.front().second + heap.top().second;
	}
};

template <class KeyOf> static std::unique_ptr<Query> group_by(KeyOf f)
{
	return std::make_unique<GroupBy<KeyOf>>(f);
}

// Compiles a new pattern on every run.
struct Rewrite : Query {
	size_t run(const Rows &rows) override
	{
		std::regex pattern("/(" + make_word() + "|[k-m][aeiou])+", std::regex::icase);
		std::unordered_map<std::string, int> seen;

		for (size_t i = 0; i < rows.size(); i += 4)
			seen[std::regex_replace(rows[i].path, pattern, "/<$1>")]++;
		return seen.size();
	}
};

// A random expression tree of closures over dynamically typed values.
struct Filter : Query {
	using Value = std::variant<long, std::string>;
	using Expr = std::function<Value(const Row &)>;

	static long as_number(const Value &v)
	{
		return v.index() ? long(std::get<1>(v).size()) : std::get<0>(v);
	}

	static Expr make(int depth)
	{
		if (!depth) {
			switch (rng() % 3) {
			case 0:
				return [](const Row &r) { return Value(r.bytes); };
			case 1:
				return [](const Row &r) { return Value(r.path); };
			default:
				return [w = make_word()](const Row &) { return Value(w); };
			}
		}
		Expr a = make(depth - 1), b = make(rng() % depth);

		switch (rng() % 3) {
		case 0:
			return [=](const Row &r) {
				return Value(as_number(a(r)) + as_number(b(r)));
			};
		case 1:
			return [=](const Row &r) { return std::max(a(r), b(r)); };
		default:
			return [=](const Row &r) {
				return as_number(a(r)) & 1 ? b(r) : Value(r.user);
			};
		}
	}

	size_t run(const Rows &rows) override
	{
		Expr expr = make(4);

		return std::count_if(rows.begin(), rows.end(),
				     [&](const Row &r) { return as_number(expr(r)) % 3 == 0; });
	}
};

int main(int argc, char **argv)
{
	int rounds = argc > 1 ? atoi(argv[1]) : 10;
	size_t result = 0;
	std::unique_ptr<Query> queries[] = {
		group_by([](const Row &r) { return r.user; }),
		group_by([](const Row &r) { return r.status; }),
		group_by([](const Row &r) { return r.bytes / 1000.0; }),
		group_by([](const Row &r) { return std::pair(r.verb, r.status); }),
		group_by([](const Row &r) { return std::tuple(r.status, r.user, r.bytes % 4); }),
		group_by([](const Row &r) {
			return std::vector<char>(r.path.begin(), r.path.end());
		}),
		std::make_unique<Rewrite>(),
		std::make_unique<Filter>(),
	};

	for (int round = 0; round < rounds; round++) {
		Rows rows;

		while (rows.size() < 200) {
			try {
				rows.push_back(parse(make_line()));
			} catch (const std::invalid_argument &) {
				result++;
			}
		}
		for (auto &query : queries)
			result = result * 31 + query->run(rows);
	}
	printf("%zu\n", result);
}
