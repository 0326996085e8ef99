// The winners of an auction.

import { renderPaginated, renderStat, renderStats, renderTable } from "../components.js";
import { html } from "../dom.js";
import { formatCount, formatDecimal, formatInteger, formatNumber } from "../format.js";

const PAGE_SIZE = 25;
const MAX_GOODS_LENGTH = 200;
const BIDDING_RULES = {
  xor: ["XOR", "at most one of a named bidder's bids may win"],
  or: ["OR", "any number of a named bidder's bids may win"],
};

export function renderSolution({ winning_bids, revenue, upper_bound, cost, lower_bound, payments = {}, reason, bidding }) {
  const biddingRule = renderStat("Bidding rule", ...(BIDDING_RULES[bidding] ?? ["Not needed", "no named bidder has several bids"]));
  if (reason) return [html("p", {}, reason.replace(/^./, (first) => first.toUpperCase())), renderStats(biddingRule)];
  const [name, total, boundName, bound, side] =
    cost === undefined ? ["Revenue", revenue, "Upper bound", upper_bound, "above"] : ["Cost", cost, "Lower bound", lower_bound, "below"];
  const gap = Number(total) !== 0 && `${formatNumber(100 * Math.abs(bound / total - 1), 2)}% ${side} the ${name.toLowerCase()}`;
  const paymentRows = Object.entries(payments).map(([bidder, payment]) => [bidder, formatDecimal(payment)]);
  return [
    renderStats(
      renderStat(name, formatDecimal(total), total === bound && "proven optimal"),
      total !== bound && renderStat(boundName, formatDecimal(bound), gap),
      renderStat("Winning bids", formatInteger(winning_bids.length)),
      biddingRule,
    ),
    winning_bids.length > 0 && renderBidTable(winning_bids),
    paymentRows.length > 0 && [
      html("h3", {}, "Payments"),
      renderPaginated(paymentRows, PAGE_SIZE, (shown) => renderTable({ Bidder: "", Payment: "number" }, shown)),
    ],
  ];
}

function renderBidTable(bids) {
  const hasBidders = bids.some(({ bidder }) => bidder);
  const columns = { Bid: "", ...(hasBidders && { Bidder: "" }), Goods: "", Price: "number" };
  const formatName = (value) => value.rawJSON ?? value; // service.js keeps a long number as its digits
  const renderRow = ({ id, bidder, goods, quantities, price }) => [
    formatName(id),
    ...(hasBidders ? [bidder] : []),
    renderGoods(goods.map((good, index) => (quantities ? `${quantities[index]} × ` : "") + formatName(good))),
    formatDecimal(price),
  ];
  return renderPaginated(bids, PAGE_SIZE, (shown) => renderTable(columns, shown.map(renderRow)));
}

function renderGoods(names) {
  const text = names.join(", ");
  if (text.length <= MAX_GOODS_LENGTH) return text;
  return html("details", {}, html("summary", {}, `${formatCount(names.length, "good")}: ${text.slice(0, MAX_GOODS_LENGTH / 4)}…`), text);
}
