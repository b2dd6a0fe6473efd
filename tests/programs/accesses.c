// SPDX-License-Identifier: GPL-2.0-only
/* Each function reaches its data in another way: see tests/cli/test_data_types.py. */
struct link {
	struct link *next;
};

struct owner {
	long id;
	long weight;
};

struct node {
	long key;
	struct owner *owner;
	char padding[48];
	struct link link;
	int counts[8];
};

static struct owner owners[16];
struct node *find_node(int key);
void consume(void *data);

long by_parameter(struct node *node)
{
	return node->key;
}

long by_temporary(struct node *node)
{
	return node->owner->weight;
}

long by_return_value(int key)
{
	return find_node(key)->owner->id + 1;
}

int by_index(struct node *node, long index)
{
	return node->counts[index];
}

long by_global(long index)
{
	return owners[index].weight++;
}

long by_container(struct link *link)
{
	long sum = 0;

	for (; link; link = link->next) {
		struct node *node = (void *)((char *)link - __builtin_offsetof(struct node, link));

		sum += node->key;
	}
	return sum;
}

long by_cast(void *data)
{
	return ((long *)data)[3];
}

long by_either_path(struct node *node, struct owner *owner, int which)
{
	return *(long *)((char *)(which ? (void *)node : (void *)owner) + 8);
}

void on_stack(void)
{
	struct owner local;

	local.weight = 7;
	consume(&local);
}
