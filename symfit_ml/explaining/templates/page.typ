#set document(date: none)
#set page(paper: "a4", margin: 25mm, numbering: "1")
#set text(font: "New Computer Modern", size: 11pt)
#set par(justify: true)
#set smartquote(enabled: false)
#set table(stroke: none, inset: (x: 7pt, y: 5pt))
#show heading: set text(size: 12pt)
#show heading: set block(above: 1.6em, below: 0.9em)
#show heading.where(level: 1): it => align(center, text(size: 18pt, weight: "regular", hyphenate: false, it))
#show heading.where(level: 3): set text(size: 11pt, weight: "regular", style: "italic")
#show figure: set block(breakable: true)
#set math.mat(row-gap: 0.6em, column-gap: 1em)

// An image is centred and stays with its caption.
#show par: it => if it.body.func() == box and it.body.body.func() == image {
  block(width: 100%, sticky: true, align(center, box(width: 72%, it.body.body)))
} else { it }

// A formula that is wider than the page shrinks.
#show math.equation.where(block: true): it => layout(room => {
  let width = measure(it).width
  if width <= room.width { align(center, it) } else {
    scale(room.width / width * 100%, reflow: true, box(width: width, it))
  }
})

$body$
