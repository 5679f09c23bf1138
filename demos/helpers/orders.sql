-- The sample data of 06e_orders_server.py. Every firm is invented.

CREATE TABLE customers (
    customer_id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    city TEXT NOT NULL
);
CREATE TABLE shipments (
    shipment_id TEXT PRIMARY KEY,
    truck TEXT NOT NULL,
    location TEXT NOT NULL,
    arrives TEXT NOT NULL,
    delay TEXT
);
CREATE TABLE orders (
    order_id INTEGER PRIMARY KEY,
    customer_id TEXT NOT NULL REFERENCES customers,
    item TEXT NOT NULL,
    quantity INTEGER NOT NULL,
    status TEXT NOT NULL CHECK (status IN ('open', 'packed', 'shipped', 'cancelled')),
    shipment_id TEXT REFERENCES shipments
);

INSERT INTO customers VALUES
    ('C-41', 'Jade Gear Cycles', 'Taichung'),
    ('C-57', 'Harbour Lantern Motors', 'Keelung'),
    ('C-63', 'Five Ridges Farm Machines', 'Chiayi'),
    ('C-78', 'Blue Heron Scooters', 'Tainan'),
    ('C-92', 'Stonebridge Bus Repair', 'Hualien');

INSERT INTO shipments VALUES
    ('S-318', 'truck 12', 'Taipei', 'Friday', 'flooding'),
    ('S-524', 'truck 18', 'Taipei', 'Tuesday', NULL),
    ('S-647', 'truck 23', 'Hsinchu', 'Wednesday', NULL),
    ('S-775', 'truck 31', 'Yilan', 'Saturday', 'a landslide'),
    ('S-869', 'truck 44', 'Miaoli', 'Thursday', NULL);

INSERT INTO orders VALUES
    (1001, 'C-41', 'chains', 200, 'shipped', 'S-524'),
    (1002, 'C-57', 'brake pads', 80, 'shipped', 'S-318'),
    (1003, 'C-63', 'fuel filters', 45, 'shipped', 'S-647'),
    (1004, 'C-41', 'saddles', 60, 'open', NULL),
    (1005, 'C-78', 'mirrors', 150, 'packed', NULL),
    (1006, 'C-92', 'wiper blades', 90, 'shipped', 'S-775'),
    (1007, 'C-41', 'spokes', 900, 'shipped', 'S-318'),
    (1008, 'C-78', 'batteries', 35, 'shipped', 'S-869'),
    (1009, 'C-41', 'pedals', 120, 'cancelled', NULL),
    (1010, 'C-57', 'spark plugs', 400, 'open', NULL),
    (1011, 'C-41', 'bells', 75, 'shipped', 'S-647'),
    (1012, 'C-63', 'drive belts', 28, 'shipped', 'S-869'),
    (1013, 'C-41', 'tyres', 140, 'packed', NULL),
    (1014, 'C-41', 'lamps', 55, 'open', NULL),
    (1015, 'C-41', 'handlebars', 40, 'open', NULL),
    (1016, 'C-41', 'inner tubes', 300, 'open', NULL),
    (1017, 'C-41', 'kickstands', 65, 'open', NULL),
    (1018, 'C-41', 'mudguards', 85, 'open', NULL),
    (1019, 'C-41', 'baskets', 30, 'open', NULL),
    (1020, 'C-41', 'reflectors', 500, 'open', NULL),
    (1021, 'C-41', 'gear cables', 250, 'open', NULL),
    (1022, 'C-41', 'grips', 180, 'open', NULL),
    (1023, 'C-41', 'seat posts', 48, 'open', NULL),
    (1024, 'C-41', 'hubs', 70, 'open', NULL),
    (1025, 'C-41', 'rims', 96, 'open', NULL),
    (1026, 'C-41', 'pumps', 24, 'open', NULL),
    (1027, 'C-41', 'locks', 110, 'open', NULL),
    (1028, 'C-41', 'racks', 36, 'open', NULL),
    (1029, 'C-41', 'cranks', 52, 'open', NULL),
    (1030, 'C-41', 'forks', 26, 'open', NULL);
